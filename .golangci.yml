version: "2"

run:
  timeout: 15m

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - asasalint
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - dupl
    - durationcheck
    - errname
    - errorlint
    - exhaustive
    - exptostd
    - forbidigo
    - gocheckcompilerdirectives
    - gocognit
    - gocritic
    - godox
    - gosec
    - intrange
    - makezero
    - mirror
    - misspell
    - modernize
    - nilerr
    - nilnesserr
    - nolintlint
    - nosprintfhostport
    - reassign
    - revive
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      rules:
        libraries-stand-alone:
          files: ["**/pkg/**"]
          deny:
            - pkg: github.com/termflow/termflow/internal
              desc: pkg/ imports nothing from the rest of termflow
            - pkg: github.com/termflow/termflow/services
              desc: pkg/ imports nothing from the rest of termflow
            - pkg: github.com/termflow/termflow/proto
              desc: pkg/ imports nothing from the rest of termflow
    errcheck:
      check-type-assertions: true
    exhaustive:
      default-signifies-exhaustive: true
    forbidigo:
      forbid:
        - pattern: ^(t|b|f|tb)\.Skip(f|Now)?$
          msg: a test that cannot run must fail
        - pattern: ^print(ln)?$
    gocognit:
      min-complexity: 30
    gosec:
      excludes:
        - G104 # errcheck covers unchecked errors
        - G115 # flags every conversion between integer types
        - G301 # folders and files get the user's umask, like those of any tool
        - G302
        - G304 # reading the paths that the user names is the job
        - G306
        - G404 # jitter and seeded tests need no secure randomness
        - G703 # as G304
    govet:
      enable: [nilness, unusedwrite]
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      enable-default-rules: true
      rules:
        - name: context-as-argument
          arguments: [{ allowTypesBefore: "*testing.T,*testing.B,testing.TB" }]
        - name: file-length-limit
          arguments: [{ max: 450 }]
        - name: early-return
        - name: use-any
    thelper:
      test: { name: false }
      benchmark: { name: false }
      tb: { name: false }
  exclusions:
    generated: strict
    presets: [std-error-handling]
    rules:
      # Tests and benchmarks start programs, make up passwords and call their own servers.
      - path: (_test\.go$|^e2e/|^bench/)
        linters: [gosec]
        text: "^G(101|107|117|122|204|702|704|705):"

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/termflow/termflow]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
