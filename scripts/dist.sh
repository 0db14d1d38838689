#!/usr/bin/env bash
# Builds a static Linux binary for this CPU architecture, and packs it into dist/.
set -euo pipefail
cd "$(dirname "$0")/.."

host=$(rustc --print host-tuple)
[[ $host == *-linux-* ]] || {
    echo 'error: the tarball is built on Linux' >&2
    exit 1
}
# With --target, the flags spare build scripts and macros, which cannot be static.
RUSTFLAGS="-C target-feature=+crt-static -C strip=symbols --remap-path-prefix=${CARGO_HOME:-$HOME/.cargo}=cargo" \
    cargo build --release --locked --package sivcrypt --target "$host"
binary=${CARGO_TARGET_DIR:-target}/$host/release/sivcrypt
if readelf --program-headers --dynamic "$binary" | grep -E 'INTERP|NEEDED'; then
    echo 'error: the binary is not static' >&2
    exit 1
fi

name=$("$binary" --version | tr ' ' -)-${host%%-*}-linux
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
scripts/install.sh "$binary" "$stage/$name"
cp -R README.md LICENSE-APACHE LICENSE-MIT docs format-spec "$stage/$name"
mkdir -p dist
tar --create --gzip --file "dist/$name.tar.gz" --directory "$stage" --owner 0 --group 0 --sort name "$name"
echo "dist/$name.tar.gz"
