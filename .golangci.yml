version: "2"
run:
  timeout: 20m
linters:
  default: standard
  enable:
  - bodyclose
  - copyloopvar
  - durationcheck
  - errorlint
  - intrange
  - misspell
  - nilerr
  - nolintlint
  - revive
  - unconvert
  - usestdlibvars
  settings:
    revive:
      rules:
      - name: exported
      - name: package-comments
      - name: error-return
      - name: error-naming
      - name: indent-error-flow
      - name: receiver-naming
      - name: unused-parameter
      - name: var-naming
    staticcheck:
      # Tests read better with their small vocabulary unqualified.
      dot-import-whitelist: [github.com/gantry-admission/gantry/internal/testkit]
formatters:
  enable: [gci, gofmt]
  settings:
    gci:
      sections: [standard, default, localmodule]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
