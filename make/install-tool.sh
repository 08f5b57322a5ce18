#!/usr/bin/env bash
# Installs a conda-forge package into the folder given, which is named NAME@VERSION.
set -euo pipefail

prefix=$1
package=${prefix##*/}

if ! command -v micromamba >/dev/null; then
	echo "cannot install $package: micromamba is not on PATH." >&2
	echo "Get it with 'brew install micromamba', or see https://mamba.readthedocs.io." >&2
	exit 1
fi

echo "installing $package into $prefix" >&2
if ! micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${package/@/=}"; then
	# Half an installation would pass for a whole one next time.
	rm -rf "$prefix"
	exit 1
fi
