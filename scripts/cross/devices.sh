#!/usr/bin/env bash
# Builds what `make dist` gives, and has it exchange every feature with x86-64, under QEMU.
#
#   scripts/cross/devices.sh [TARGET...] [kernels] [lean] [again]    by default all
set -Eeuo pipefail
shopt -s inherit_errexit
trap 'echo "error: ${BASH_SOURCE[0]##*/}:$LINENO: $BASH_COMMAND" >&2' ERR
cd "$(dirname "$0")/../.."
source scripts/cross/device.sh
source scripts/cross/exchange.sh

need_packages make cc:gcc faketime strace
root=$PWD fixtures=$PWD/fixtures/v1
make --silent build
# Beside the build, where times can pass 2038.
work=$(mktemp -d -p "$(_cross_target_dir)")
trap 'rm -rf "$work"' EXIT
cp "$(_cross_target_dir)/release/sivcrypt" "$work/native"
cc -o "$work/old-kernel" scripts/cross/old-kernel.c
# shellcheck disable=SC2034 # Used through its name.
native=("$work/native")

# unpack_dist TARGET [FEATURES]: sets `made`, `binary` and `device`.
unpack_dist() {
    made=$(scripts/dist.sh "$@")
    rm -rf "$work/dist" && mkdir "$work/dist"
    tar xf "${made%%$'\n'*}" -C "$work/dist" --strip-components 1
    binary=$work/dist/bin/sivcrypt
    read -r -a device <<<"$(device_emulator "$1") $binary"
    echo "== $*: $(stat -c %s "$binary") bytes, and $(xz -9e <"$binary" | wc -c) after xz"
}

# A wait that is given a wrong time returns at once, again and again.
waits_without_spinning() {
    { echo one && sleep 2; } | strace -f -o waits -e trace=poll,ppoll "${device[@]}" encrypt -k key --log -o idle.siv
    { echo one && sleep 1; } | strace -f -A -o waits -e trace=poll,ppoll "${device[@]}" encrypt -k key -o slow.siv
    (($(wc -l <waits) < 100))
}

keeps_a_clock_past_2038() {
    NO_FAKE_STAT=1 DONT_FAKE_MONOTONIC=1 faketime '2041-05-06 07:08:09 UTC' "${device[@]}" \
        pack -k key plain --snapshot late-state --output-dir late
    [[ $("$work/native" history late) == *2041-05-06* ]]
}

installs_with_dpkg() {
    mkdir -p system/var/lib/dpkg/{info,updates} && touch system/var/lib/dpkg/status
    PATH=$PATH:/usr/sbin:/sbin dpkg --root=system --log=/dev/null --force-not-root,architecture -i "$root/${made##*$'\n'}" &>dpkg.log
    cmp system/usr/bin/sivcrypt "$binary"
    zgrep -q snapshot system/usr/share/man/man1/sivcrypt-pack.1.gz
    grep -q snapshot system/usr/share/bash-completion/completions/sivcrypt
}

check_target() {
    local folder=$work/$1 fraction=
    unpack_dist "$1"
    exchange "$folder-there" native device
    exchange "$folder-back" device native
    "${device[@]}" verify -q -i "$fixtures/x-wing.txt" "$fixtures"/*-x-wing-*.siv
    (cd "$folder-back" && waits_without_spinning)
    (cd "$folder-back" && keeps_a_clock_past_2038)
    (cd "$folder-back" && installs_with_dpkg)

    # Linux came to RISC-V later.
    [[ $1 != riscv64 ]] || return 0
    echo "== $1, with the system calls of Linux 3.10"
    # QEMU stands in for some newer calls, and drops nanoseconds then. Such a kernel's 32 bits end in 2038.
    [[ $1 != x86* ]] || device=("$binary") fraction=.789
    device=("$work/old-kernel" "${device[@]}")
    exchange "$folder-old" device device "2030-02-03 04:05:06$fraction UTC"
    rm -rf "$folder"-*
}

check_lean() {
    unpack_dist mips ''
    "${device[@]}" keygen -q -o "$work/key"
    "${device[@]}" pack -k "$work/key" --seed-file <("$work/native" keygen --seed) docs -o "$work/docs.siv"
    "$work/native" unpack -k "$work/key" "$work/docs.siv" -C "$work/lean"
    diff -r docs "$work/lean/docs"
    [[ $("${device[@]}" --help) != *prune* ]]
}

check_again() {
    echo '== the same bytes from another folder'
    made=$(scripts/dist.sh armv5te)
    git clone --quiet . "$work/elsewhere"
    CARGO_TARGET_DIR=$work/elsewhere/build "$work/elsewhere/scripts/dist.sh" armv5te >/dev/null
    xargs -I{} cmp {} "$work/elsewhere/{}" <<<"$made"
}

(($#)) || set -- "${!DEVICES[@]}" kernels lean again
for step; do
    case $step in
        kernels) SIVCRYPT_TEST_EMULATED=1 device_test mips --package sivcrypt-tests --test core ;;
        lean | again) "check_$step" ;;
        *) check_target "$step" ;;
    esac
done
echo 'all of it passed'
