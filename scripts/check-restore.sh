#!/usr/bin/env bash
# Lints the Python reader, and has it restore what the binary writes.
# Usage: check-restore.sh SIVCRYPT
set -euo pipefail

sivcrypt=$(realpath "$1")
cd "$(dirname "$0")/.."
root=$PWD
venv=$(realpath -m "${CARGO_TARGET_DIR:-target}/python")
[[ -x $venv/bin/mypy ]] || {
    python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check 'cryptography>=45' mypy ruff
}
"$venv/bin/ruff" check --quiet
"$venv/bin/ruff" format --quiet --check format-spec/restore.py
"$venv/bin/mypy" --strict format-spec/restore.py

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
restore() { "$venv/bin/python" "$root/format-spec/restore.py" "$@"; }
encrypt() { "$sivcrypt" encrypt --cipher aes-256-gcm-siv --force plain "$@"; }
refused() {
    local cause=$1
    shift
    if restore "$@" >/dev/null 2>error; then
        echo "restore.py accepted a bad file: $*" >&2
        exit 1
    fi
    grep -q "$cause" error
}

"$sivcrypt" keygen -o key
"$sivcrypt" keygen -o other
echo 'correct horse café' >passphrase
for size in 0 1 65535 65536 3000000; do
    head -c "$size" /dev/urandom >plain
    encrypt -k other -k key
    restore --key-file key plain.siv | cmp - plain
    encrypt --passphrase-file passphrase --context 'host 7' --armor
    restore --passphrase-file passphrase --context 'host 7' plain.siv | cmp - plain
done

encrypt -k key
refused 'wrong key' --key-file other plain.siv
head -c -1 plain.siv >cut.siv
refused damaged --key-file key cut.siv
head -c $((111 + 65552)) plain.siv >cut.siv
refused truncated --key-file key cut.siv
echo 'restore.py restores what sivcrypt writes'
