#!/usr/bin/env bash
# Tests on other CPUs under QEMU and on Windows under Wine, and type-checks other systems.
# Emulation shows correctness only.
# Arguments choose among the steps: x86 aarch64 armv7 windows systems
set -euo pipefail
cd "$(dirname "$0")/../.."
source scripts/cross/toolchain.sh

export SIVCRYPT_TEST_EMULATED=1
fixtures=$PWD/fixtures/v1
# Beside the build, since a temporary folder may be too small for the large file.
mkdir -p "${CARGO_TARGET_DIR:-target}"
work=$(realpath "$(mktemp -d -p "${CARGO_TARGET_DIR:-target}")")
trap 'rm -rf "$work"' EXIT

# built_programs NAMES CARGO...: prints the paths of those test programs, and last that of the binary.
# One build for all keeps the dependencies' features the same.
built_programs() {
    local paths
    paths=$("${@:2}" --locked --no-run --message-format json-render-diagnostics |
        grep -o '"executable":"[^"]*"' | cut -d '"' -f 4)
    grep -E "/deps/(${1// /|})-" <<<"$paths"
    grep '/sivcrypt$' <<<"$paths"
}

# round_trip CIPHER COMMAND...: the emulated binary picks CIPHER, and agrees with the native one.
round_trip() {
    local cipher=$1
    shift
    rm -f "$work/key"
    head -c 3000000 /dev/urandom >"$work/plain"
    "$@" keygen -o "$work/key"
    "$@" encrypt -k "$work/key" --force "$work/plain"
    "$native" inspect --json "$work/plain.siv" | grep -q "\"$cipher\""
    "$native" decrypt -k "$work/key" -c "$work/plain.siv" | cmp - "$work/plain"
    "$native" encrypt -k "$work/key" <"$work/plain" | "$@" decrypt -k "$work/key" | cmp - "$work/plain"
    "$@" verify -i "$fixtures/x-wing.txt" "$fixtures"/*-x-wing-*.siv
}

# emulate CIPHER EMULATOR PROGRAM...: runs the test programs, then the binary, which is last.
emulate() {
    local cipher=$1 emulator program
    read -r -a emulator <<<"$2"
    echo "== $2"
    for program in "${@:3:$#-3}"; do
        "${emulator[@]}" "$program" --quiet
    done
    round_trip "$cipher" "${emulator[@]}" "${!#}"
}

# neon_is_detected EMULATOR CORE_TESTS: if it were not, the tests would pass without its kernels.
neon_is_detected() {
    echo '== ARMv7 with and without NEON'
    [[ $($1 -cpu cortex-a9 "$2" each_backend 2>&1) == *'"neon"]; not on this CPU'* ]]
    [[ $($1 -cpu cortex-a9,neon=off "$2" each_backend 2>&1) == *'not on this CPU: ['*'"neon"]'* ]]
}

past_four_gib() {
    echo '== a file past 4 GiB, on 32 bits'
    truncate -s 4097M "$work/large"
    echo 'the very end' >>"$work/large"
    # Emulated vector instructions are slower than scalar ones.
    SIVCRYPT_BACKEND=scalar32 "$@" encrypt -k "$work/key" --no-sync "$work/large"
    "$native" decrypt -k "$work/key" -c "$work/large.siv" | cmp - "$work/large"
    [[ $("$@" decrypt -k "$work/key" --offset 4097M -c "$work/large.siv") == 'the very end' ]]
    rm "$work"/large*
}

# Only these two hold kernels. The container's tests depend on nothing but the width of a pointer.
kernel_tests='core research'
host_programs=$(built_programs "$kernel_tests" cargo test)
mapfile -t host <<<"$host_programs"
native=${host[-1]}
aes=aes-256-gcm-siv psiv=chacha20-poly1305-psiv

(($#)) || set -- x86 aarch64 armv7 windows systems
for step; do
    case $step in
        x86)
            need_packages qemu-x86_64:qemu-user
            # No AES; no AVX; no VAES. The last has VAES without VPCLMULQDQ in some versions.
            emulate $psiv 'qemu-x86_64 -cpu Nehalem' "${host[@]}"
            emulate $aes 'qemu-x86_64 -cpu Westmere' "${host[@]}"
            emulate $aes 'qemu-x86_64 -cpu Haswell,check=off' "${host[@]}"
            round_trip $aes qemu-x86_64 -cpu max "$native"
            ;;
        aarch64 | armv7)
            target=aarch64-unknown-linux-gnu cipher=$aes tests=$kernel_tests
            [[ $step == aarch64 ]] || target=armv7-unknown-linux-gnueabihf cipher=$psiv tests+=' format'
            emulator=$(cross_emulator $target)
            # Optimising what runs only briefly takes longer than it saves.
            brief=(sivcrypt-archive sivcrypt-fs)
            [[ $step == armv7 ]] || brief+=(sivcrypt-format zstd-sys)
            brief=("${brief[@]/#/--config=profile.dev.package.}")
            # Naming one of the command's tests, here the smallest, is what builds the binary.
            # shellcheck disable=SC2086 # Several options.
            listed=$(built_programs "$tests" cross_cargo $target test -p sivcrypt -p sivcrypt-tests \
                --test ${tests// / --test } --test bench "${brief[@]/%/.opt-level=0}")
            mapfile -t programs <<<"$listed"
            emulate $cipher "$emulator" "${programs[@]}"
            # shellcheck disable=SC2086 # The emulator is several words.
            if [[ $step == armv7 ]]; then
                neon_is_detected "$emulator" "$(grep /deps/core- <<<"$listed")"
                round_trip $cipher $emulator -cpu cortex-a9,neon=off "${programs[-1]}"
                past_four_gib $emulator "${programs[-1]}"
            fi
            ;;
        windows) scripts/cross/windows.sh "$native" ;;
        systems)
            echo '== macOS, and a microcontroller with no allocator'
            cross_cargo aarch64-apple-darwin clippy --quiet --locked --package sivcrypt -- -D warnings
            cross_cargo thumbv7em-none-eabi build --quiet --locked --package sivcrypt-core --no-default-features
            ;;
        *)
            echo "error: no step is called $step" >&2
            exit 2
            ;;
    esac
done
echo 'all of it passed'
