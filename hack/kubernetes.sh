#!/usr/bin/env bash
# kubernetes.sh VERSION FOLDER PROGRAM... puts programs of Kubernetes in a folder: conda-forge's
# builds where micromamba is on the PATH, and otherwise ones built from source.
set -euo pipefail
version=$1
bin=$2
programs=("${@:3}")
prefix=$bin/.kubernetes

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
    "${programs[@]/#/k8s.io/kubernetes/cmd/}"
)

mkdir -p "$bin"
if ! command -v micromamba >/dev/null ||
  ! micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "kubernetes-server=${version%.*}"; then
  from_source
fi
ln -sf "${programs[@]/#/.kubernetes/bin/}" "$bin"
