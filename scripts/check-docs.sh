#!/usr/bin/env bash
# Runs every `sh` block of the README and the manual, a page at a time, in order, in an empty folder.
# Blocks that need a terminal, a checkout or another machine are marked `console` instead.
# Usage: check-docs.sh SIVCRYPT
set -euo pipefail

PATH=$(dirname "$(realpath "$1")"):$PATH
cd "$(dirname "$0")/.."
source scripts/cross/packages.sh
need_packages zstd rclone
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

for page in README.md docs/*.md; do
    script=$(sed -n '/^```sh$/,/^```$/{/^```/!p}' "$page")
    [[ -n $script || $page != docs/recipes.md ]]
    folder=$(mktemp -d -p "$work")
    # What the pages take a reader to have.
    cp -R docs "$folder/photos"
    head -c 1000000 /dev/urandom >"$folder/photos/large.raw"
    cp README.md "$folder/notes.txt"
    (
        cd "$folder"
        export RCLONE_CONFIG=/dev/null RCLONE_CONFIG_REMOTE_TYPE=alias RCLONE_CONFIG_REMOTE_REMOTE=$folder/remote
        bash -e -x -o pipefail -c "$script" </dev/null >"$work/log" 2>&1
    ) || {
        tail -n 20 "$work/log"
        echo "error: a command in $page failed" >&2
        exit 1
    }
done
echo 'the commands in the docs work'
