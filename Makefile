CONTROLLER_GEN_VERSION := v0.23.0
GOLANGCI_LINT_VERSION := 2.12.2
HELM_VERSION := 3

BIN := $(CURDIR)/bin
VERSION ?= $(shell git describe --tags --always --dirty)
export PATH := $(BIN):$(PATH)

.DEFAULT_GOAL := help
.PHONY: help build demo test lint typecheck generate verify

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-10s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/gantry and bin/webhook
	go build -o bin/ ./cmd/...

demo: build ## Apply examples/ to a local control plane, and check each outcome
	bin/gantry sandbox -- hack/demo.sh

# Each end-to-end package runs a control plane, so only two run at a time.
test: ## Run the unit tests, and the end-to-end tests on a real API server
	@test -d ../shared/upstream || echo "../shared/upstream is absent, so the tests of other projects' data are skipped"
	go test -p 2 -timeout 30m ./...

lint: bin/golangci-lint ## Run golangci-lint on all code
	bin/golangci-lint run
	cd test/trainer && $(BIN)/golangci-lint run

typecheck: ## Run go vet and go build on both modules
	go vet ./... && go build ./...
	cd test/trainer && go vet ./... && go build -o /dev/null .

generate: bin/controller-gen ## Rewrite the generated files
	hack/generate.sh .

verify: bin/controller-gen ## Fail if a generated file or a go.mod is stale
	hack/verify.sh

bin/controller-gen:
	GOBIN=$(BIN) go install sigs.k8s.io/controller-tools/cmd/controller-gen@$(CONTROLLER_GEN_VERSION)

bin/golangci-lint:
	hack/tool.sh golangci-lint golangci-lint=$(GOLANGCI_LINT_VERSION) github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT_VERSION)
