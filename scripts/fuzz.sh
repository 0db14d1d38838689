#!/usr/bin/env bash
# Runs fuzz targets one after another, and fails if any finds a fault.
#
#   scripts/fuzz.sh [SECONDS] [TARGET...]    by default 600 seconds each, and every target
#
# Inputs gather in fuzz/corpus/TARGET, and those that fail in fuzz/artifacts/TARGET.
set -euo pipefail
cd "$(dirname "$0")/.."

seconds=600
if [[ ${1-} =~ ^[1-9][0-9]*$ ]]; then
    seconds=$1
    shift
fi
# shellcheck disable=SC2046 # The names have no spaces.
(($#)) || set -- $(basename -s .rs fuzz/targets/*.rs)
for target; do
    if [[ ! -f fuzz/targets/$target.rs ]]; then
        echo "error: no fuzz target '$target'; usage: $0 [SECONDS] [TARGET...]" >&2
        exit 2
    fi
done

[[ $(rustup toolchain list) =~ (^|$'\n')nightly-[a-z] ]] || rustup toolchain install nightly --profile minimal
cargo fuzz --version &>/dev/null || cargo install cargo-fuzz --locked

failed=()
for target; do
    # The container has no unsafe code, and runs several times faster without the sanitizer.
    sanitizer=none
    [[ $target != kernels ]] || sanitizer=address
    # The structured inputs are useless while short, so they get their full length at once.
    options=(-max_total_time="$seconds" -max_len=512 -len_control=0 -timeout=30 -malloc_limit_mb=256 -print_final_stats=1)
    [[ ! -f fuzz/targets/$target.dict ]] || options+=(-dict="fuzz/targets/$target.dict")
    cargo +nightly fuzz run --sanitizer "$sanitizer" --target-dir "fuzz/target/$sanitizer" \
        --codegen-units 16 "$target" -- "${options[@]}" || failed+=("$target")
done
if ((${#failed[@]})); then
    echo "error: fuzzing failed: ${failed[*]}" >&2
    exit 1
fi
