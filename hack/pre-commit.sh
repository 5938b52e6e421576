#!/usr/bin/env bash
# pre-commit.sh VERSION puts pre-commit in bin/: conda-forge's build where micromamba
# is on the PATH, and otherwise its makers' package in a Python environment.
set -euo pipefail
bin=$(cd "$(dirname "$0")/.." && pwd)/bin
mkdir -p "$bin"
if ! command -v micromamba >/dev/null ||
  ! micromamba create --yes --quiet --prefix "$bin/.pre-commit" --override-channels --channel conda-forge "pre-commit=$1"; then
  python3 -m venv "$bin/.pre-commit"
  "$bin/.pre-commit/bin/pip" install --quiet "pre-commit==$1"
fi
ln -sf .pre-commit/bin/pre-commit "$bin/pre-commit"
