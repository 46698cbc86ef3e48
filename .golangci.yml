version: "2"
run:
  build-tags: [database, e2e]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, gocritic, gosec, misspell, nilerr, noctx, nolintlint, revive, unconvert, unparam]
  settings:
    nolintlint:
      require-explanation: true
  exclusions:
    rules:
      # Tests and developer programs run commands and read files of their own making.
      - path: (_test\.go$|^test/|^hack/)
        linters: [gosec]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/wfmend/wfmend]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
