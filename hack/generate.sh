#!/usr/bin/env bash
# generate.sh ROOT writes every generated file below ROOT.
set -euo pipefail
out=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."

rm -f "$out"/config/crd/*_*.yaml
bin/controller-gen crd:maxDescLen=0,generateEmbeddedObjectMeta=true paths=./internal/api/... output:dir="$out/config/crd"
go run ./hack/gendocs "$out/docs"
