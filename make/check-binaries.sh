#!/usr/bin/env bash
# Usage: check-binaries.sh FOLDER VERSION
# Checks that FOLDER has the five static binaries of VERSION, and that they do
# the main job in an empty folder with nothing on PATH.
set -euo pipefail

bin=$(cd "$1" && pwd) version=$2

fail() {
	echo "$*" >&2
	exit 1
}

for name in termflow termflow-{loader,tokenizer,tfidf,indexer}; do
	reported=$("$bin/$name" --version)
	[[ $reported == *"$version"* ]] || fail "$name reports '$reported', not $version"
	[[ $(go version -m "$bin/$name") == *CGO_ENABLED=0* ]] || fail "$name is not static"
done

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir texts
echo 'The whale followed the ship, and the whale was white.' >texts/sea.txt
echo 'The camel followed the caravan, and the camel was brown.' >texts/desert.txt

keywords=$(env -i HOME="$work" "$bin/termflow" run texts --top 1 --format jsonl)
grep -q 'sea.txt.*"word":"whale"' <<<"$keywords" || fail "the top keyword of sea.txt is not 'whale': $keywords"
hits=$(env -i HOME="$work" "$bin/termflow" search camel --format jsonl)
[[ $hits == *desert.txt* && $hits != *sea.txt* ]] || fail "a search for 'camel' should find desert.txt alone: $hits"
echo "the binaries of $version work"
