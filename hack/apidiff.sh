#!/usr/bin/env bash
# Fails if the exported Go API would break a program written against the last release.
set -euo pipefail
cd "$(dirname "$0")/.."
module=$(go list -m)
apidiff=$PWD/bin/apidiff
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

hack/release.sh "$work"
rm -r "$work/release/hack" # its programs are for building Gantry, and cannot be imported
(cd "$work/release" && "$apidiff" -m -w "$work/api" "$module")

# apidiff exits 0 whatever it finds, and names each internal package on stderr.
breaks=$("$apidiff" -m -incompatible "$work/api" "$module" 2>"$work/log") || { cat "$work/log" >&2; exit 1; }
if [ -n "$breaks" ]; then
  printf 'verify: these changes break the Go API of the last release:\n%s\n' "$breaks" >&2
  exit 1
fi
