#!/usr/bin/env bash
# Does what someone who downloads a release does: verify, unpack, run.
set -euo pipefail

version=v0.0.0-check
os=$(go env GOHOSTOS) arch=$(go env GOHOSTARCH)
name=termflow_${version}_${os}_${arch}

downloads=$(mktemp -d)
trap 'rm -rf "$downloads"' EXIT

"${MAKE:-make}" --no-print-directory dist DIST="$downloads" VERSION="$version" PLATFORMS="$os/$arch"
(cd "$downloads" && shasum -a 256 --check "termflow_${version}_checksums.txt" && tar -xzf "$name.tar.gz")
make/check-binaries.sh "$downloads/$name" "$version"
