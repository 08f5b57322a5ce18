#!/usr/bin/env bash
# Runs the Dockerfile's build command on just the files that .dockerignore lets in.
set -euo pipefail

VERSION=v0.0.0-check TARGETOS=$(go env GOHOSTOS) TARGETARCH=$(go env GOHOSTARCH)
export VERSION TARGETOS TARGETARCH

context=$(mktemp -d)
trap 'rm -rf "$context"' EXIT

sed -n 's/^!//p' .dockerignore | tar -cf - -T - | tar -xf - -C "$context"
build=$(sed -n 's/^RUN \(.* make build .*\)/\1/p' Dockerfile)
(cd "$context" && sh -c "${build:?the Dockerfile has no RUN line with make build}")
make/check-binaries.sh "$context/bin" "$VERSION"
