#!/usr/bin/env bash
# release.sh DIR writes the source of the last release to DIR/release.
set -euo pipefail
release=e80c6afb14fd207f1c2ef646b57ebd3cafd20afc
cd "$(dirname "$0")/.."
git cat-file -e "$release" 2>/dev/null || git fetch --quiet --depth 1 origin "$release"
git archive --prefix release/ "$release" | tar -x -C "$1"
