#!/usr/bin/env bash
# install-yaml.sh IMAGE prints config/default as one file, with that image. It needs kubectl.
set -euo pipefail
cd "$(dirname "$0")/.."
kubectl kustomize config/default | sed "s|image: ghcr.io/gantry-admission/gantry:.*|image: $1|"
