#!/usr/bin/env bash
# Checks that the release kernels run in constant time, and that each check catches planted leaks.
#
#   scripts/ct.sh [valgrind] [timing]    by default both; only the first is deterministic
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/cross/packages.sh
source scripts/cross/packages.sh

target=${CARGO_TARGET_DIR:-target}

build() {
    cargo build --quiet --locked --release --package sivcrypt-ct "$@"
}

# Memcheck always reports the planted leaks, so its log is shown only after a failure.
memcheck() {
    local log=$target/ct-valgrind.log
    if ! valgrind --quiet --error-limit=no --leak-check=no --log-file="$log" \
        --suppressions=crates/ct/valgrind.supp "$@"; then
        cat "$log" >&2
        echo "error: the Valgrind check failed; reports in sivcrypt_ct::planted are expected" >&2
        return 1
    fi
}

check_valgrind() {
    need_packages valgrind
    build
    memcheck "$target/release/sivcrypt-ct" valgrind

    # The portable kernel's crates find AES hardware by themselves, which would hide their software.
    echo "With AES and POLYVAL in software:"
    RUSTFLAGS="${RUSTFLAGS-} --cfg aes_backend=\"soft\" --cfg polyval_backend=\"soft\"" \
        build --no-default-features --target-dir "$target/ct-software"
    memcheck "$target/ct-software/release/sivcrypt-ct" valgrind-portable
}

check_timing() {
    build
    "$target/release/sivcrypt-ct" timing
}

(($#)) || set -- valgrind timing
for check; do
    case $check in
        valgrind | timing) "check_$check" ;;
        *)
            echo "usage: $0 [valgrind] [timing]" >&2
            exit 2
            ;;
    esac
done
