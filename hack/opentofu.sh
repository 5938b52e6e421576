#!/usr/bin/env bash
# opentofu.sh VERSION PROVIDER_VERSION puts tofu in bin/, and its Kubernetes provider in the mirror
# bin/.opentofu/plugins: conda-forge's builds where micromamba is on the PATH, and otherwise ones built from source.
set -euo pipefail
bin=$(cd "$(dirname "$0")/.." && pwd)/bin
prefix=$bin/.opentofu

# Both have go.mod files that `go install` refuses, so each is built in a clone.
build() (
  source=$(mktemp -d)
  trap 'rm -rf "$source"' EXIT
  git clone --quiet --depth 1 --branch "v$2" "https://github.com/$1" "$source"
  go build -C "$source" -o "$4" "$3"
)

mkdir -p "$bin"
if ! command -v micromamba >/dev/null ||
  ! micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "opentofu=$1" "terraform-provider-kubernetes=$2"; then
  build opentofu/opentofu "$1" ./cmd/tofu "$prefix/bin/tofu"
  build hashicorp/terraform-provider-kubernetes "$2" . \
    "$prefix/plugins/registry.terraform.io/hashicorp/kubernetes/$2/$(go env GOOS)_$(go env GOARCH)/terraform-provider-kubernetes_v$2"
fi
ln -sf .opentofu/bin/tofu "$bin/tofu"
