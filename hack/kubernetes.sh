#!/usr/bin/env bash
# kubernetes.sh VERSION puts kube-scheduler and kube-controller-manager in bin/: conda-forge's
# builds where micromamba is on the PATH, and otherwise ones built from source.
set -euo pipefail
bin=$(cd "$(dirname "$0")/.." && pwd)/bin
prefix=$bin/.kubernetes
version=$1

# Kubernetes' go.mod finds its libraries in its own tree, so a module of ours has to name their releases.
from_source() (
  module=$(mktemp -d)
  trap 'rm -rf "$module"' EXIT
  cd "$module"
  go mod init kubernetes
  go_mod=$(go list -m -f '{{.GoMod}}' "k8s.io/kubernetes@v$version")
  awk '$3 ~ /^\.\/staging\// { print $1 }' "$go_mod" | while read -r library; do
    go mod edit -replace "$library=$library@v0.${version#1.}"
  done
  go mod edit -require "k8s.io/kubernetes@v$version"
  go build -mod=mod -ldflags "-X k8s.io/component-base/version.gitVersion=v$version" -o "$prefix/bin/" \
    k8s.io/kubernetes/cmd/kube-scheduler k8s.io/kubernetes/cmd/kube-controller-manager
)

mkdir -p "$bin"
if ! command -v micromamba >/dev/null ||
  ! micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "kubernetes-server=${version%.*}"; then
  from_source
fi
ln -sf .kubernetes/bin/kube-controller-manager .kubernetes/bin/kube-scheduler "$bin"
