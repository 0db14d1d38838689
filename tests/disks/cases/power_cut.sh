# shellcheck shell=bash
# Status 0 means on stable storage.

# Without this, a cut that lost nothing would pass every other case.
the_cut_loses_what_was_not_synced() {
    cp "$OLD" synced
    sync -f .
    cp "$PLAIN" unsynced
    power_cut
    cmp synced "$OLD"
    exits '[12]' cmp unsynced "$PLAIN"
}
run_on the_cut_loses_what_was_not_synced "${DISKS[@]}"

new_file() {
    sivcrypt encrypt -k "$KEY" "$PLAIN" -o file.siv
    power_cut
    holds file.siv "$PLAIN"
    sivcrypt decrypt -k "$KEY" file.siv
    power_cut
    cmp file "$PLAIN"
}
run_on new_file "${DISKS[@]}"

new_key() {
    sivcrypt keygen -o key
    cp key /tmp/expected
    power_cut
    cmp key /tmp/expected
}
run_on new_key "${DISKS[@]}"

new_seed() {
    sivcrypt keygen --seed -o seed
    cp seed /tmp/expected
    power_cut
    cmp seed /tmp/expected
}
run_on new_seed "${DISKS[@]}"

forced() {
    sivcrypt encrypt -k "$KEY" "$OLD" -o file.siv
    sync -f .
    sivcrypt encrypt -k "$KEY" "$PLAIN" -o file.siv --force
    power_cut
    holds file.siv "$PLAIN"
}
run_on forced "${DISKS[@]}"

rekey() {
    sivcrypt encrypt -k "$KEY" "$PLAIN" -o file.siv
    sync -f .
    sivcrypt rekey -k "$KEY" --new-key-file "$NEW_KEY" file.siv
    power_cut
    holds file.siv "$PLAIN" "$NEW_KEY"
}
run_on rekey "${DISKS[@]}"

used_seed() {
    sivcrypt keygen --seed -o seed
    sync -f .
    cp seed /tmp/used
    sivcrypt encrypt -k "$KEY" --seed-file seed -c "$PLAIN" >/dev/null
    cp seed /tmp/expected
    power_cut
    exits 1 cmp -s seed /tmp/used
    cmp seed /tmp/expected
}
run_on used_seed "${DISKS[@]}"
