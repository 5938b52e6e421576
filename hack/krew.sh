#!/usr/bin/env bash
# krew.sh VERSION turns the checksums of a release's archives into the manifest of its kubectl plugin.
# $RELEASE_URL is the folder from which the archives will be served.
set -euo pipefail
version=$1
home=https://github.com/gantry-admission/gantry
cat <<END
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: gantry
spec:
  version: $([[ $version =~ ^v?[0-9]+\.[0-9]+\.[0-9]+ ]] && echo "v${version#v}" || echo "v0.0.0-g$version")
  homepage: $home
  shortDescription: Say whether a GPU workload will start
  description: |
    "kubectl gantry plan" says whether a Job, a TrainJob or another GPU workload would
    start on the cluster, what is in its way, and the largest size that starts now.
  platforms:
END
while read -r sum archive; do
  name=${archive%.tar.gz}
  IFS=_ read -r os arch <<<"${name#"gantry_${version}_"}"
  cat <<END
  - selector:
      matchLabels: {os: $os, arch: $arch}
    uri: ${RELEASE_URL:-$home/releases/download/$version}/$archive
    sha256: "$sum"
    files:
    - {from: $name/gantry, to: .}
    - {from: $name/LICENSE, to: .}
    bin: gantry
END
done
