#!/usr/bin/env bash
# Makes a key, then encrypts and restores a real file: the binary itself.
# Usage: demo.sh SIVCRYPT
set -euo pipefail

binary=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp "$binary" original

sivcrypt() { "$binary" "$@"; }
show() {
    echo "\$ $*"
    "$@"
}

show sivcrypt keygen -o key
show sivcrypt encrypt -k key original
show sivcrypt inspect original.siv
show sivcrypt decrypt -k key original.siv -o restored
show cmp original restored
echo "The restored file equals the original. The binary is $1."
