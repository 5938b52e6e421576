#!/usr/bin/env bash
# action.sh GANTRY is the last step of action.yml, whose inputs are in the environment.
set -euo pipefail
args=(check "--strict=${STRICT:-false}")
if [[ -n ${BASE:-} ]]; then
  if ! git rev-parse --quiet --verify --end-of-options "$BASE^{tree}" >/dev/null; then
    git fetch --quiet --depth=1 --end-of-options origin "$BASE"
    BASE=FETCH_HEAD
  fi
  args+=("--base=$BASE")
fi
[[ -z ${POLICY:-} ]] || args+=("--policy=$POLICY")
[[ -z ${SNAPSHOT:-} ]] || args+=("--snapshot=$SNAPSHOT")
while read -r pattern; do
  [[ -z $pattern ]] || args+=("--exclude=$pattern")
done <<<"${EXCLUDE:-}"
paths=()
while read -r path; do
  [[ -z $path ]] || paths+=("$path")
done <<<"${PATHS:-.}"

if [[ -n ${SARIF_FILE:-} ]]; then
  # The run below has the same exit code.
  "$1" "${args[@]}" --output=sarif -- "${paths[@]}" >"$SARIF_FILE" || true
fi
"$1" "${args[@]}" --output=github -- "${paths[@]}"
