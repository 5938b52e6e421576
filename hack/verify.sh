#!/usr/bin/env bash
# Generates into a copy and compares, so that it changes nothing in the checkout.
set -euo pipefail
cd "$(dirname "$0")/.."
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT

generated=(charts config docs)
cp -R "${generated[@]}" "$copy"
hack/generate.sh "$copy"
for dir in "${generated[@]}"; do
  diff -ru "$dir" "$copy/$dir" || { echo "verify: $dir is stale; run make generate" >&2; exit 1; }
done
go mod tidy -diff
(cd test/stack && go mod tidy -diff)
