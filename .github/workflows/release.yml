name: Release
on:
  push:
    tags: [v*]
permissions:
  contents: write
  packages: write
jobs:
  release:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    env:
      REPOSITORY: ghcr.io/gantry-admission/gantry
    steps:
    - uses: actions/checkout@v4
    - uses: actions/setup-go@v5
      with:
        go-version-file: go.mod
    - uses: docker/login-action@v3
      with:
        registry: ghcr.io
        username: ${{ github.actor }}
        password: ${{ github.token }}
    - name: Archives
      run: make dist VERSION="$GITHUB_REF_NAME"
    - name: Image and install.yaml
      id: image
      run: |
        image=$(hack/image.sh "$REPOSITORY:${GITHUB_REF_NAME#v}" "$GITHUB_REF_NAME")
        hack/install-yaml.sh "$image" > dist/install.yaml
        echo "image=$image" >> "$GITHUB_OUTPUT"
    - name: Chart
      run: |
        version=${GITHUB_REF_NAME#v}
        helm package charts/gantry --version "$version" --app-version "$version" --destination dist
        helm push "dist/gantry-$version.tgz" oci://ghcr.io/gantry-admission/charts
    - name: SBOM
      uses: anchore/sbom-action@v0
      with:
        image: ${{ steps.image.outputs.image }}
        output-file: dist/gantry.spdx.json
        upload-artifact: false
        upload-release-assets: false
    - name: Publish
      env:
        GH_TOKEN: ${{ github.token }}
      run: |
        cd dist
        sha256sum install.yaml gantry.spdx.json ./*.tgz >> checksums.txt
        gh release create "$GITHUB_REF_NAME" --generate-notes --verify-tag ./*
