#!/usr/bin/env bash
# Has the Python reader restore what the binary writes.
# Usage: check-restore.sh SIVCRYPT
set -euo pipefail

sivcrypt=$(realpath "$1")
cd "$(dirname "$0")/.."
root=$PWD
scripts/cross/packages.sh zstd
tools=$(scripts/python-tools.sh)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
restore() { "$tools/python" "$root/format-spec/restore.py" "$@"; }
encrypt() { "$sivcrypt" encrypt --cipher aes-256-gcm-siv --force plain "$@"; }
append() { "$sivcrypt" encrypt --cipher aes-256-gcm-siv --log -k key plain -o log.siv "$@"; }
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
"$sivcrypt" keygen --signing -o signing
echo 'correct horse café' >passphrase
for size in 0 1 65535 65536 3000000; do
    head -c "$size" /dev/urandom >plain
    encrypt -k other -k key
    restore --key-file key plain.siv | cmp - plain
    encrypt --passphrase-file passphrase --context 'host 7' --armor
    restore --passphrase-file passphrase --context 'host 7' plain.siv | cmp - plain
    for frames in --compress --pad; do
        encrypt -k key $frames
        restore --key-file key plain.siv | cmp - plain
    done
    encrypt -k key --sign signing
    restore --key-file key plain.siv | cmp - plain
    append --sign signing
    append
    restore --key-file key log.siv | cmp - <(cat plain plain)
    rm log.siv
    encrypt -k key --parity
    restore --key-file key plain.siv | cmp - plain
done
head -c 17000000 /dev/urandom >plain
encrypt -k key --parity=1
restore --key-file key plain.siv | cmp - plain

"$sivcrypt" pack --cipher aes-256-gcm-siv -k key plain -o archive.siv
restore --key-file key archive.siv | tar xOf - | cmp - plain

night() { "$sivcrypt" pack --cipher aes-256-gcm-siv -k key tree --snapshot state --output-dir nights --sign signing "$@"; }
mkdir -p tree/gone
head -c 900000 plain | tee tree/gone/file >tree/log
truncate -s 3M tree/holes
head -c 9000 plain >>tree/holes
night
tail -c 700000 plain >>tree/log
mv tree/gone/file tree/moved
rmdir tree/gone
night
{ echo shifted && cat tree/moved; } >tree/next && mv tree/next tree/moved
echo more >>tree/holes
ln tree/log tree/twin
ln -s log tree/link
night --parity
restore --key-file key --into chain nights/*.siv
diff -r --no-dereference tree chain/tree
[[ chain/tree/log -ef chain/tree/twin ]]
refused 'whole chain' --key-file key --into gap nights/*-0000000[13]-*.siv
night
"$sivcrypt" pubkey signing >signers
"$sivcrypt" prune -q -k key nights --keep-last 1 --signer signers --sign signing
restore --key-file key --into pruned nights/*.siv
diff -r --no-dereference tree pruned/tree

keys=$root/fixtures/keys
PATH=$root/cli/tests/plugins:$PATH
encrypt --trust-rng -R "$keys/mock.txt" -R "$keys/ssh.pub"
"$sivcrypt" keygen --identity -o identity
"$sivcrypt" rekey plain.siv -i "$keys/ssh" --add --new-recipient "$("$sivcrypt" pubkey identity)"
for identity in "$keys/mock.txt" "$keys/ssh" identity; do
    restore --identity "$identity" plain.siv | cmp - plain
done

encrypt -k key
refused 'wrong key' --key-file other plain.siv
head -c -1 plain.siv >cut.siv
refused damaged --key-file key cut.siv
head -c $((111 + 65552)) plain.siv >cut.siv
refused truncated --key-file key cut.siv

echo line >plain
for torn in 5 150 170; do
    append
    truncate -s "$torn" log.siv
    append
    refused incomplete --key-file key log.siv
    [[ $(restore --key-file key log.siv 2>/dev/null | wc -l) == $((torn < 162 ? 1 : 2)) ]]
    rm log.siv
done
echo 'restore.py restores what sivcrypt writes'
