#!/usr/bin/env bash
# tool.sh NAME CONDA_PACKAGE GO_PACKAGE puts a program in bin/ as NAME: conda-forge's
# build where micromamba is on the PATH, and otherwise one built from source.
set -euo pipefail
bin=$(cd "$(dirname "$0")/.." && pwd)/bin
package=${3%@*}
program=$(basename "${package%/v[0-9]}")
mkdir -p "$bin"
if ! command -v micromamba >/dev/null ||
  ! micromamba create --yes --quiet --prefix "$bin/.$1" --override-channels --channel conda-forge "$2"; then
  GOBIN=$bin/.$1/bin go install "$3"
fi
ln -sf ".$1/bin/$program" "$bin/$1"
