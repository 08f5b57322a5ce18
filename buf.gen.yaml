version: v2
plugins:
  # Run from go.mod, so that the generator and the runtime are one version.
  - local: [go, run, google.golang.org/protobuf/cmd/protoc-gen-go]
    out: proto
    opt: paths=source_relative
