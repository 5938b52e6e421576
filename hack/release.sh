#!/usr/bin/env bash
# release.sh DIR writes the source of the last release to DIR/release.
set -euo pipefail
release=d0a9ffcb1474bc3b81269b3deabd3534c305a589
cd "$(dirname "$0")/.."
git cat-file -e "$release" 2>/dev/null || git fetch --quiet --depth 1 origin "$release"
git archive --prefix release/ "$release" | tar -x -C "$1"
