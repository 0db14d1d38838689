#!/usr/bin/env bash
# Runs every `sh` block of the README and the manual, a page at a time, in order, in an empty folder.
# Blocks that need a terminal, a checkout or another machine are marked `console` instead.
# Usage: check-docs.sh SIVCRYPT
set -euo pipefail

PATH=$(dirname "$(realpath "$1")"):$PATH
cd "$(dirname "$0")/.."
source scripts/cross/packages.sh
need_packages git ssh-keygen:openssh-client zstd rclone sqlite3 faketime systemd-analyze:systemd
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# A device whose clock is stuck.
mkdir "$work/stuck"
cat >"$work/stuck/sivcrypt" <<END
#!/bin/sh
test "\$1" != pack || exec faketime -f '2020-01-01 00:00:00' "$(type -P sivcrypt)" "\$@"
exec "$(type -P sivcrypt)" "\$@"
END
chmod +x "$work/stuck/sivcrypt"

for page in README.md docs/*.md ./docs/fleet.md; do
    script=$(sed -n '/^```sh$/,/^```$/{/^```/!p}' "$page")
    [[ -n $script || $page != docs/recipes.md ]]
    folder=$(mktemp -d -p "$work")
    # What the pages take a reader to have.
    cp -R docs "$folder/photos"
    head -c 1000000 /dev/urandom >"$folder/photos/large.raw"
    cp README.md "$folder/notes.txt"
    (
        cd "$folder"
        [[ $page != ./* ]] || PATH=$work/stuck:$PATH
        export RCLONE_CONFIG=/dev/null RCLONE_CONFIG_REMOTE_TYPE=alias RCLONE_CONFIG_REMOTE_REMOTE=$folder/remote
        bash -e -x -o pipefail -c "$script" </dev/null >"$work/log" 2>&1
    ) || {
        tail -n 20 "$work/log"
        echo "error: a command in $page failed" >&2
        exit 1
    }
done

# Each unit in the docs starts with a comment that names its file.
mkdir "$work/units"
sed -n '/^```ini$/,/^```$/{/^```/!p}' docs/*.md | sed "s|/usr/local/bin/sivcrypt|$(type -P sivcrypt)|" |
    awk -v folder="$work/units" 'sub("^# /etc/systemd/system/", "") { file = folder "/" $0; next } { print >file }'
# An unknown key is only a warning.
if ! systemd-analyze verify --man=no "$work"/units/* &>"$work/log" || grep -qF "$work/units" "$work/log"; then
    cat "$work/log"
    echo 'error: systemd objects to a unit in the docs' >&2
    exit 1
fi
echo 'the commands in the docs work'
