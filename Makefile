ACTIONLINT_VERSION := 1.7.12
CONTROLLER_GEN_VERSION := v0.23.0
COSIGN_VERSION := 3.0.4
GOLANGCI_LINT_VERSION := 2.12.2
HELM3_VERSION := 3.19.0
HELM4_VERSION := 4.2.0
KUBECONFORM_VERSION := v0.8.0
KUBERNETES_VERSION := 1.34.3
KUSTOMIZE_VERSION := 5.8.1
OLDER_KUBERNETES_VERSION := 1.33.4
# The oldest and the newest release that the README claims.
SUPPORTED_KUBERNETES := 1.30 1.34
OPENTOFU_VERSION := 1.11.5
PRE_COMMIT_VERSION := 4.7.0
TERRAFORM_PROVIDER_VERSION := 3.1.0

# The image has no C library, and the tests run what goes into it.
export CGO_ENABLED := 0

BIN := $(CURDIR)/bin
# go test would vet every dependency once more. typecheck vets all the code.
TEST := go test -vet=off
VERSION ?= $(shell git describe --tags --always --dirty)

.DEFAULT_GOAL := help
.PHONY: help build demo unit test test-versions unit-race race lint typecheck generate verify dist image agreement bench bench-repository soak

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/gantry and bin/webhook
	go build -o bin/ ./cmd/...

demo: build ## Apply examples/ to a local control plane, and check each outcome
	bin/gantry sandbox --pool-at-zero -- hack/demo.sh

# Most of its time is the linker's, which is faster when it collects less often.
unit: ## Run only the tests that need no control plane
	GOGC=800 $(TEST) ./certs/... ./internal/... ./pkg/...

# Each end-to-end package runs a control plane, so only two run at a time. The unit tests come last, while test/start waits.
test: bin/actionlint bin/cosign bin/helm bin/helm3 bin/kube-scheduler bin/older/kube-apiserver bin/pre-commit bin/tofu ## Run the unit tests, and the end-to-end tests on a real API server
	@test -d ../shared/upstream || echo "../shared/upstream is absent, so the tests of other projects' data are skipped"
	$(TEST) -p 2 -timeout 30m ./test/... ./...

# The real stack and Trainer's own CRDs need a recent release, so their packages are left out.
test-versions: bin/cosign bin/helm bin/helm3 bin/tofu ## Run the end-to-end tests on the oldest and the newest Kubernetes
	set -e; for release in $(SUPPORTED_KUBERNETES); do \
	  echo "Kubernetes $$release"; \
	  GANTRY_KUBERNETES=$$release $(TEST) -count 1 -p 2 -timeout 30m ./test/e2e ./test/workloads; \
	  GANTRY_KUBERNETES=$$release $(TEST) -count 1 -timeout 30m -run 'Rollout|WillNotLoad|ChartEquals|OnlyDryRun' ./test/operations; \
	done

unit-race: ## Run the unit tests under the race detector, which needs a C compiler
	CGO_ENABLED=1 $(TEST) -race -timeout 30m ./certs/... ./internal/... ./pkg/...

# test/operations builds the server itself, so the flag has to reach that build too.
race: bin/cosign bin/helm bin/helm3 bin/tofu ## Run the end-to-end tests under the race detector
	CGO_ENABLED=1 $(TEST) -race -p 1 -timeout 30m ./test/e2e ./test/preflight ./test/upstream
	CGO_ENABLED=1 GOFLAGS=-race $(TEST) -skip Image -timeout 30m ./test/operations

lint: bin/golangci-lint ## Run golangci-lint on all code
	bin/golangci-lint run
	cd test/stack && $(BIN)/golangci-lint run

typecheck: ## Run go vet and go build on both modules
	go vet ./... && go build ./...
	cd test/stack && go vet ./... && go build ./...

generate: bin/controller-gen ## Rewrite the generated files
	hack/generate.sh .

verify: bin/controller-gen ## Fail if a generated file or a go.mod is stale
	hack/verify.sh

dist: ## Build release archives and their checksums in dist/
	hack/dist.sh $(VERSION)

image: ## Push the server's image for amd64 and arm64 as IMAGE, with no container engine
	hack/image.sh $(or $(IMAGE),$(error set IMAGE, such as IMAGE=registry.example.com/gantry:0.1.0)) $(VERSION)

# These take turns in rounds of a second or more, and need longer for a steady ratio.
SLOW_BENCHMARKS := ^Benchmark(Catalog|Check|Gang|Job|Plan|Scale|Upgrade|Workflow)$$

agreement: bin/kube-scheduler ## Play thousands of random runs on the real stack, and compare Gantry's word on each
	$(TEST) ./test/start -run 'Random(Workflows|TrainJobs)' -v -seed 3000 -scenes 500 -timeout 1h
	$(TEST) ./test/start -run RandomWorkloads -v -seed 3000 -workloads 200 -timeout 2h
	$(TEST) ./test/start -run LargestSize -v -seed 3000 -sized 200 -timeout 1h
	$(TEST) ./test/start -run Snapshot -v -seed 3000 -timeout 1h
	$(TEST) ./test/repositories -repositories 500 -timeout 1h

bench: bin/kubeconform bin/opa ## Measure Gantry beside OPA, kubeconform and a webhook that only says yes
	$(TEST) -run '^$$' -bench '$(SLOW_BENCHMARKS)' -benchtime 30s -timeout 30m ./test/bench
	$(TEST) -p 1 -run '^$$' -bench . -skip 'Repository|Soak|$(SLOW_BENCHMARKS)' -benchtime 3s -timeout 30m ./test/bench ./internal/cli/check ./pkg/catalog

bench-repository: ## Measure gantry check on the clone REPOSITORY, beside kustomize and kubeconform
	$(TEST) -run '^$$' -bench Repository -benchtime 5x -timeout 30m ./test/bench -repository $(abspath $(or $(REPOSITORY),$(error set REPOSITORY to a clone)))

soak: ## Watch the server's memory for ten minutes of inputs that it has never seen
	$(TEST) -run '^$$' -bench Soak -benchtime 1x -timeout 30m ./test/bench

bin/helm:
	hack/tool.sh helm kubernetes-helm=$(HELM4_VERSION) helm.sh/helm/v4/cmd/helm@v$(HELM4_VERSION)

bin/helm3:
	hack/tool.sh helm3 kubernetes-helm=$(HELM3_VERSION) helm.sh/helm/v3/cmd/helm@v$(HELM3_VERSION)

bin/kube-scheduler:
	hack/kubernetes.sh $(KUBERNETES_VERSION) $(BIN) kube-scheduler kube-controller-manager

# The last release that serves DRA only as a beta.
bin/older/kube-apiserver:
	hack/kubernetes.sh $(OLDER_KUBERNETES_VERSION) $(BIN)/older kube-apiserver

bin/cosign:
	hack/tool.sh cosign cosign=$(COSIGN_VERSION) github.com/sigstore/cosign/v3/cmd/cosign@v$(COSIGN_VERSION)

bin/actionlint:
	hack/tool.sh actionlint actionlint=$(ACTIONLINT_VERSION) github.com/rhysd/actionlint/cmd/actionlint@v$(ACTIONLINT_VERSION)

bin/pre-commit:
	hack/pre-commit.sh $(PRE_COMMIT_VERSION)

bin/tofu:
	hack/opentofu.sh $(OPENTOFU_VERSION) $(TERRAFORM_PROVIDER_VERSION)

bin/opa:
	hack/tool.sh opa opa github.com/open-policy-agent/opa@latest

bin/kustomize:
	hack/tool.sh kustomize kustomize=$(KUSTOMIZE_VERSION) sigs.k8s.io/kustomize/kustomize/v5@v$(KUSTOMIZE_VERSION)

bin/kubeconform:
	GOBIN=$(BIN) go install github.com/yannh/kubeconform/cmd/kubeconform@$(KUBECONFORM_VERSION)

bin/controller-gen:
	GOBIN=$(BIN) go install sigs.k8s.io/controller-tools/cmd/controller-gen@$(CONTROLLER_GEN_VERSION)

bin/golangci-lint:
	hack/tool.sh golangci-lint golangci-lint=$(GOLANGCI_LINT_VERSION) github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT_VERSION)
