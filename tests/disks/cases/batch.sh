# shellcheck shell=bash
# Small files may share their syncs, and each must still be safe.

restores_the_tree() {
    rm -rf /tmp/restored
    sivcrypt decrypt -k "$KEY" --recursive "$1/." --output-dir /tmp/restored
    diff -r /tmp/restored /tmp/tree
}

new_tree() {
    small_files /tmp/tree 40
    sivcrypt encrypt -k "$KEY" --recursive /tmp/tree --output-dir new/folder
    power_cut
    restores_the_tree new/folder/tree
}
run_on new_tree "${DISKS[@]}"

replaced_tree() {
    small_files /tmp/tree 20
    sivcrypt encrypt -k "$NEW_KEY" --recursive /tmp/tree --output-dir . --no-sync
    sync -f .
    sivcrypt encrypt -k "$KEY" --recursive /tmp/tree --output-dir . --force
    power_cut
    restores_the_tree tree
}
run_on replaced_tree "${DISKS[@]}"

# Another program's sync of the folder takes the names to the disk, but no data. FAT is left out:
# its rename itself writes an entry of size 0.
no_name_before_its_data() {
    small_files /tmp/tree 200
    sivcrypt encrypt -k "$KEY" --recursive /tmp/tree --output-dir . &
    until compgen -G 'tree/*/*.siv' >/dev/null; do kill -0 $!; done
    kill -STOP $!
    sync tree/* tree .
    power_cut $!
    sivcrypt verify -k "$KEY" tree/*/*.siv
}
run_on no_name_before_its_data ext4 btrfs f2fs
