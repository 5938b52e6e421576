#!/usr/bin/env bash
# dist.sh VERSION builds an archive for each of $PLATFORMS, and their checksums.
set -euo pipefail
cd "$(dirname "$0")/.."
version=$1
rm -rf dist
for platform in ${PLATFORMS:-linux/amd64 linux/arm64 darwin/arm64}; do
  name=gantry_${version}_${platform/\//_}
  mkdir -p "dist/$name"
  CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/} go build -trimpath -o "dist/$name/" \
    -ldflags "-s -w -X github.com/gantry-admission/gantry/internal/telemetry.release=$version" ./cmd/...
  ln -s gantry "dist/$name/kubectl-gantry"
  cp -R LICENSE README.md examples "dist/$name"
  tar -C dist -czf "dist/$name.tar.gz" "$name"
  rm -r "dist/$name"
done
cd dist
if command -v sha256sum >/dev/null; then sha256sum -- *.tar.gz; else shasum -a 256 -- *.tar.gz; fi >checksums.txt
../hack/krew.sh "$version" <checksums.txt >gantry.yaml
