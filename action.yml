name: gantry check
description: Judge GPU runs and catalog templates as Gantry's admission webhook will, and annotate the lines to edit.
branding: {icon: check-circle, color: green}
inputs:
  paths:
    description: Files and folders, one on each line.
    default: .
  exclude:
    description: Patterns of paths to leave out, one on each line.
    default: ""
  base:
    description: The git revision that the change replaces. It is fetched if the clone lacks it.
    default: ${{ github.event.pull_request.base.sha }}
  policy:
    description: A policy file, or its ConfigMap.
    default: ""
  snapshot:
    description: The output of `gantry snapshot`, in place of those that .gantry.yaml names.
    default: ""
  nodes-file:
    description: Another name for snapshot.
    default: ""
  strict:
    description: Fail on warnings too, and on what cannot be rendered offline.
    default: "false"
  sarif-file:
    description: Where to write a report for code scanning as well.
    default: ""
runs:
  using: composite
  steps:
  - uses: actions/setup-go@v5
    with:
      go-version: "1.26"
      cache: false
  - name: Build gantry
    shell: bash
    run: go build -C "$GITHUB_ACTION_PATH" -o "$RUNNER_TEMP/gantry" ./cmd/gantry
  - name: Check
    shell: bash
    run: '"$GITHUB_ACTION_PATH/hack/action.sh" "$RUNNER_TEMP/gantry"'
    env:
      PATHS: ${{ inputs.paths }}
      EXCLUDE: ${{ inputs.exclude }}
      BASE: ${{ inputs.base }}
      POLICY: ${{ inputs.policy }}
      SNAPSHOT: ${{ inputs.snapshot || inputs.nodes-file }}
      STRICT: ${{ inputs.strict }}
      SARIF_FILE: ${{ inputs.sarif-file }}
