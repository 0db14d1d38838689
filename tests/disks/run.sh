#!/usr/bin/env bash
# Runs a binary on real file systems, in an emulated machine that has no network device.
#
#   tests/disks/run.sh SIVCRYPT [PATTERN...]
#
# A case is called FILE/FUNCTION/FILE_SYSTEM. Patterns are regular expressions that choose among them.
set -euo pipefail

binary=$(realpath "${1:?usage: $0 SIVCRYPT [PATTERN...]}")
shift
cd "$(dirname "$0")"
system=$(./system.sh)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

mkdir -p "$work/files/disks/bin"
cp guest/init "$work/files"
cp -R guest cases "$work/files/disks"
cp "$binary" "$work/files/disks/bin/sivcrypt"
(IFS='|' && echo "${*:-.}") >"$work/files/disks/pattern"
(cd "$work/files" && cat "$system/initrd" && find . | cpio --quiet -o -H newc) >"$work/initrd"

# The kernel writes to the first serial port, and the cases to the second.
timeout --foreground 1500 qemu-system-x86_64 -nodefaults -nic none -display none -no-reboot \
    -accel tcg -cpu Westmere -smp 2 -m 1G \
    -kernel "$system/kernel" -initrd "$work/initrd" \
    -append 'console=ttyS0 quiet panic=-1 mitigations=off cryptomgr.notests init_on_alloc=0' \
    -drive "file=$system/root.img,format=raw,if=virtio,readonly=on" \
    -serial "file:$work/console" -serial stdio </dev/null | tee "$work/report" || true

grep -q '^disks: ' "$work/report" || {
    tail -n 40 "$work/console"
    echo 'error: the guest stopped before the last case' >&2
    exit 1
}
grep -qE '^disks: [1-9][0-9]* passed, 0 failed' "$work/report"
