# shellcheck shell=bash
# A repair is on stable storage when it exits 0, and one that fails changes nothing.

damage() {
    dd if=/dev/zero of="$1" bs=4096 count="$2" conv=notrunc status=none
}

repaired_in_place() {
    sivcrypt encrypt -k "$KEY" --parity "$PLAIN" -o file.siv
    cp file.siv /tmp/expected
    damage file.siv 1
    sync -f .
    exits 4 sivcrypt repair --check file.siv
    sivcrypt repair -q file.siv
    power_cut
    cmp file.siv /tmp/expected
}
run_on repaired_in_place "${DISKS[@]}"

past_the_limit() {
    sivcrypt encrypt -k "$KEY" --parity "$PLAIN" -o file.siv
    damage file.siv $(($(stat -c %s file.siv) / 4096 - 1))
    cp file.siv /tmp/expected
    exits 4 sivcrypt repair --parity=10 --from /tmp/expected file.siv
    cmp file.siv /tmp/expected
    only file.siv
}
run_on past_the_limit vfat
