#!/usr/bin/env bash
# Installs in each documented way, outside the checkout, and has each result do the main job.
# It checks what is committed.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/quick-build.sh
root=$PWD
# Shared, so that the dependencies are not built twice.
export CARGO_TARGET_DIR
CARGO_TARGET_DIR=$(realpath -m "${CARGO_TARGET_DIR:-target}")
work=$(mktemp -d)
# `cargo install` leaves its own build in the release binary's place.
trap 'rm -rf "$work" "$CARGO_TARGET_DIR/release/sivcrypt"' EXIT

does_the_job() (
    cd "$(mktemp -d -p "$work")"
    "$1" keygen -o key
    tar c -C "$root" docs | "$1" encrypt -k key >backup.siv
    "$1" decrypt -k key <backup.siv | tar x
    diff -r docs "$root/docs"
)

make install DESTDIR="$work/staged" PREFIX=/opt/siv
does_the_job "$work/staged/opt/siv/bin/sivcrypt"
grep -q 'from.-command' "$work/staged/opt/siv/share/man/man1/sivcrypt-encrypt.1"
grep -q from-command "$work/staged/opt/siv/share/bash-completion/completions/sivcrypt"
make uninstall DESTDIR="$work/staged" PREFIX=/opt/siv
[[ -z $(find "$work/staged" -type f) ]]

# Our own crates are built once more, and need not be fast.
mapfile -t libraries < <(grep -L '^publish = false' crates/*/Cargo.toml | xargs sed -n 's/^name = "\(sivcrypt-.*\)"$/\1/p')
quick_build "${libraries[@]}" sivcrypt
cd "$work"
cargo install --quiet --root cloned --locked --git "file://$root" sivcrypt "${quick[@]}"
does_the_job "$work/cloned/bin/sivcrypt"
echo 'make install and cargo install --git each give a working tool'
