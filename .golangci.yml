version: "2"
run:
  build-tags: [e2e]
linters:
  default: standard
  enable: [copyloopvar, depguard, errorlint, gochecknoinits, gocritic, misspell, nilerr, nolintlint, revive, unconvert, unparam, usetesting]
  settings:
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        - (*github.com/google/renameio/v2.PendingFile).Cleanup
    revive:
      rules:
        - name: exported
        - name: error-strings
        - name: indent-error-flow
        - name: unused-parameter
        - name: var-naming
    depguard:
      rules:
        hook-start-up:
          files: ["!$test", "!**/internal/test/claudetest/**"]
          deny:
            - pkg: net/http
              desc: every linked package is paid for on every tool call
        flags-in-cmd:
          files: ["!**/cmd/swarph/**"]
          deny:
            - pkg: github.com/urfave/cli
              desc: only cmd/swarph parses flags
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
