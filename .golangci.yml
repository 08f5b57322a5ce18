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
      # Imports run one way: app, corpus, services, then pipeline, ingest, ranking and search,
      # then platform and pkg. Each rule refuses one layer to all that lie below it.
      rules:
        below-app:
          files: ["**/internal/corpus/**", "**/services/**", "**/internal/{pipeline,ingest,ranking,search,platform}/**", "!$test"]
          deny:
            - { pkg: github.com/termflow/termflow/internal/app, desc: only cmd and tools import app }
        below-corpus:
          files: ["**/services/**", "**/internal/{pipeline,ingest,ranking,search,platform}/**", "!$test"]
          deny:
            - { pkg: github.com/termflow/termflow/internal/corpus, desc: only app imports corpus }
        below-services:
          files: ["**/internal/{pipeline,ingest,ranking,search,platform}/**", "!$test"]
          deny:
            - { pkg: github.com/termflow/termflow/services, desc: only app and corpus import a service }
        platform:
          files: ["**/internal/platform/**", "!$test"]
          deny:
            - { pkg: github.com/termflow/termflow/internal/pipeline, desc: platform knows nothing of documents }
            - { pkg: github.com/termflow/termflow/internal/ingest, desc: platform knows nothing of documents }
            - { pkg: github.com/termflow/termflow/internal/ranking, desc: platform knows nothing of documents }
            - { pkg: github.com/termflow/termflow/internal/search, desc: platform knows nothing of documents }
            - { pkg: github.com/termflow/termflow/proto, desc: platform knows nothing of documents }
        libraries-stand-alone:
          files: ["**/pkg/**"]
          deny:
            - { pkg: github.com/termflow/termflow/internal, desc: pkg stands alone }
            - { pkg: github.com/termflow/termflow/services, desc: pkg stands alone }
            - { pkg: github.com/termflow/termflow/proto, desc: pkg stands alone }
        loader-stands-apart:
          files: ["**/services/**", "!**/services/loader/**", "!$test"]
          deny:
            - { pkg: github.com/termflow/termflow/services/loader, desc: services meet only in Kafka }
        tokenizer-stands-apart:
          files: ["**/services/**", "!**/services/tokenizer/**", "!$test"]
          deny:
            - { pkg: github.com/termflow/termflow/services/tokenizer, desc: services meet only in Kafka }
        tfidf-stands-apart:
          files: ["**/services/**", "!**/services/tfidf/**", "!$test"]
          deny:
            - { pkg: github.com/termflow/termflow/services/tfidf, desc: services meet only in Kafka }
        indexer-stands-apart:
          files: ["**/services/**", "!**/services/indexer/**", "!$test"]
          deny:
            - { pkg: github.com/termflow/termflow/services/indexer, desc: services meet only in Kafka }
        joiner-stands-apart:
          files: ["**/services/**", "!**/services/joiner/**", "!$test"]
          deny:
            - { pkg: github.com/termflow/termflow/services/joiner, desc: services meet only in Kafka }
        ranking-does-no-io:
          files: ["**/internal/ranking/**", "!$test"]
          list-mode: lax
          allow: [github.com/termflow/termflow/internal/ranking]
          deny:
            - { pkg: github.com/termflow/termflow/internal, desc: ranking is arithmetic and does no I/O }
            - { pkg: os, desc: ranking is arithmetic and does no I/O }
            - { pkg: net, desc: ranking is arithmetic and does no I/O }
        testkit-is-for-tests:
          files: ["**/{cmd,internal,services}/**", "!**/internal/testkit/**", "!**/e2e/**", "!$test"]
          deny:
            - { pkg: github.com/termflow/termflow/internal/testkit, desc: only tests import testkit }
        kafka-go:
          files: ["**/{internal,services}/**", "!$test", "!**/internal/platform/kafka/**", "!**/pkg/**"]
          deny:
            - { pkg: github.com/segmentio/kafka-go, desc: use platform/kafka }
        olivere:
          files: ["**/{internal,services}/**", "!$test", "!**/internal/search/elastic/**"]
          deny:
            - { pkg: github.com/olivere/elastic, desc: use the interface in search }
        snowball:
          files: ["**/{internal,services}/**", "!$test"]
          deny:
            - { pkg: github.com/kljensen/snowball, desc: use pkg/nlp }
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
