#!/usr/bin/env bash
# Checks that the release kernels run in constant time, and that each check catches planted leaks.
#
#   scripts/ct.sh [valgrind] [arm] [arm-slow] [timing]
#
# By default all. Only the last is not deterministic.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/arm/tools.sh
source scripts/arm/tools.sh

target=${CARGO_TARGET_DIR:-target}

build() {
    cargo build --quiet --locked --release --package sivcrypt-ct "$@"
}

valgrind=(valgrind)

# Memcheck always reports the planted leaks, so its log is shown only after a failure.
memcheck() {
    local log=$1.valgrind.log
    if ! "${valgrind[@]}" --quiet --error-limit=no --leak-check=no --log-file="$log" \
        --suppressions=crates/ct/valgrind.supp "$@"; then
        cat "$log" >&2
        echo "error: the Valgrind check failed; expect reports in sivcrypt_ct::planted, and on Arm in the C library" >&2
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
        build --no-default-features --features research --target-dir "$target/ct-software"
    memcheck "$target/ct-software/release/sivcrypt-ct" valgrind-portable
}

# emulated ARCH QEMU CPU MODE [ARGS...]: Debian's Valgrind for Arm, itself under QEMU.
emulated() {
    local program tools valgrind
    echo "On an emulated $3:"
    program=$(arm_build "$1" sivcrypt-ct --no-default-features "${@:5}")
    tools=$(arm_unpack "$1" valgrind)/usr/libexec/valgrind
    # The launcher would start the tool outside QEMU. The tool only wants to hear that there is one.
    valgrind=(env "VALGRIND_LIB=$tools" VALGRIND_LAUNCHER=/bin/false "$2" -cpu "$3" "$tools"/memcheck-arm*-linux)
    # ARMv7's `tst` keeps an old carry flag. If Valgrind happens to cut its block between that and
    # the branch, it blames the branch for the carry. A real leak shows wherever the cuts fall.
    valgrind+=(--vex-guest-max-insns=100)
    memcheck "$program" "$4" 2>/dev/null && return
    echo "Again, with blocks of another size:"
    valgrind+=(--vex-guest-max-insns=97)
    memcheck "$program" "$4"
}

# The vector kernels of sivcrypt-core.
check_arm() {
    emulated arm64 qemu-aarch64 cortex-a53 valgrind-fastest
    emulated armhf qemu-arm cortex-a7 valgrind-fastest
}

# What is too slow for CI: the papers' modes on aarch64, and the scalar kernels on 32 bits.
check_arm-slow() {
    emulated arm64 qemu-aarch64 cortex-a53 valgrind-fastest --features research
    emulated armhf qemu-arm cortex-a7 valgrind-portable
}

check_timing() {
    build
    "$target/release/sivcrypt-ct" timing
}

(($#)) || set -- valgrind arm arm-slow timing
for check; do
    case $check in
        valgrind | arm | arm-slow | timing) "check_$check" ;;
        *)
            echo "usage: $0 [valgrind] [arm] [arm-slow] [timing]" >&2
            exit 2
            ;;
    esac
done
