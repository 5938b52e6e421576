#!/usr/bin/env bash
# image.sh IMAGE VERSION builds the server for amd64 and arm64, pushes it, and prints the image by its digest.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
for arch in amd64 arm64; do
  CGO_ENABLED=0 GOOS=linux GOARCH=$arch go build -trimpath -o "$work/$arch" \
    -ldflags "-s -w -X github.com/gantry-admission/gantry/internal/telemetry.release=$2" ./cmd/webhook
done
go run ./hack/image "$1" "$work"/*
