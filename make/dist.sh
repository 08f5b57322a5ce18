#!/usr/bin/env bash
# Usage: dist.sh FOLDER VERSION OS/ARCH...
# Writes one archive for each platform, and their checksums, into FOLDER.
set -euo pipefail

out=$1 version=$2
shift 2

staging=$(mktemp -d)
trap 'rm -rf "$staging"' EXIT
mkdir -p "$out"

# Unpacking as root would otherwise give the files to whoever has the builder's user id.
if [[ $(tar --version) == *GNU* ]]; then owner=(--owner=0 --group=0); else owner=(--uid 0 --gid 0); fi

archives=()
for platform; do
	os=${platform%/*} arch=${platform#*/}
	if [[ $platform != "$os/$arch" ]]; then
		echo "the platform '$platform' is not OS/ARCH, as in linux/amd64" >&2
		exit 2
	fi
	name=termflow_${version}_${os}_${arch}
	GOOS=$os GOARCH=$arch "${MAKE:-make}" --no-print-directory build VERSION="$version" BIN="$staging/$name"
	cp LICENSE README.md "$staging/$name"
	tar "${owner[@]}" -czf "$out/$name.tar.gz" -C "$staging" "$name"
	archives+=("$name.tar.gz")
done

cd "$out"
shasum -a 256 "${archives[@]:?PLATFORMS is empty}" | tee "termflow_${version}_checksums.txt"
