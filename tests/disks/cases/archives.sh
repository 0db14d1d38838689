# shellcheck shell=bash
# An archive, its state and an unpacked tree are on stable storage when the status is 0.

a_chain() {
    small_files /tmp/tree 12
    sivcrypt pack -k "$KEY" /tmp/tree --snapshot state -o 0.siv
    power_cut
    cp "$PLAIN" /tmp/tree/0/0
    rm /tmp/tree/1/1
    sivcrypt pack -k "$KEY" /tmp/tree --snapshot state -o 1.siv
    power_cut
    # A state that was lost, or came back, would make this a stranger.
    sivcrypt pack -k "$KEY" /tmp/tree --snapshot state -o 2.siv
    # FAT keeps no owners or modes.
    exits '[06]' sivcrypt unpack -k "$KEY" 0.siv 1.siv 2.siv -C out
    power_cut
    diff -r /tmp/tree out/tmp/tree
    equal "$(find . -name '.sivcrypt-*')" ''
}
run_on a_chain ext4-no-journal btrfs vfat

unpacked_over_old_files() {
    small_files /tmp/tree 4
    sivcrypt pack -k "$KEY" /tmp/tree -fo /tmp/tree.siv
    mkdir -p tmp/tree/0
    cp "$OLD" tmp/tree/0/0
    sync -f .
    exits '[06]' sivcrypt unpack -k "$KEY" /tmp/tree.siv --force
    power_cut
    diff -r /tmp/tree tmp/tree
}
run_on unpacked_over_old_files ext4 btrfs exfat f2fs

a_chain_on_a_share() {
    small_files /tmp/tree 4
    sivcrypt pack -k "$KEY" /tmp/tree --snapshot state -o 0.siv
    cp "$PLAIN" /tmp/tree/0/0
    # The lock of the state must not keep the run from the seed beside it.
    sivcrypt keygen --seed -o seed
    sivcrypt pack -k "$KEY" /tmp/tree --snapshot state --seed-file seed -o 1.siv
    exits '[06]' sivcrypt unpack -k "$KEY" "$STORED"/{0,1}.siv -C out
    diff -r /tmp/tree "$STORED/out/tmp/tree"
    only 0.siv 1.siv out seed state
}
run_on a_chain_on_a_share smb nfs rclone

a_mount_point_inside() {
    mkdir -p tree/mounted
    mount -t tmpfs none tree/mounted
    cp "$OLD" tree/mounted/file
    sivcrypt pack -k "$KEY" tree --one-file-system -o outer.siv
    equal "$(sivcrypt list -k "$KEY" outer.siv | xargs)" 'tree/ tree/mounted/'
    sivcrypt pack -k "$KEY" tree tree/mounted --one-file-system -o both.siv
    cp "$PLAIN" tree/mounted/file
    sivcrypt unpack -k "$KEY" both.siv --force
    cmp tree/mounted/file "$OLD"
    umount tree/mounted
}
run_on a_mount_point_inside ext4

unpacked_through_fuse() {
    small_files /tmp/tree 8
    touch -d 2020-02-02 /tmp/tree/0/0
    sivcrypt pack -k "$KEY" /tmp/tree -fo /tmp/tree.siv
    through_fuse sivcrypt unpack -k "$KEY" /tmp/tree.siv -C new/out
    power_cut
    diff -r /tmp/tree new/out/tmp/tree
    equal "$(stat -c %Y new/out/tmp/tree/0/0)" "$(stat -c %Y /tmp/tree/0/0)"
}
run_on unpacked_through_fuse ext4

a_subvolume_inside() {
    small_files tree 4
    btrfs subvolume create tree/home >/dev/null
    exits 6 sivcrypt pack -k "$KEY" tree --one-file-system -o outer.siv
    says 'tree/home: a btrfs subvolume'
    sivcrypt pack -k "$KEY" tree tree/home --one-file-system -o both.siv
}
run_on a_subvolume_inside btrfs

# Each subvolume numbers its files from 257, and behind bindfs they share a device too.
subvolumes_that_share_numbers() {
    btrfs subvolume create data >/dev/null
    btrfs subvolume create backups >/dev/null
    cp "$OLD" data/file
    touch backups/data.siv
    through_fuse sivcrypt pack -k "$KEY" data -fo backups/data.siv
    sivcrypt unpack -k "$KEY" backups/data.siv --only data/file -c | cmp - "$OLD"
}
run_on subvolumes_that_share_numbers btrfs

one_name_that_cannot_be_restored() {
    small_files /tmp/tree 4
    head -c 150M /dev/zero >/tmp/tree/0/large
    sivcrypt pack -k "$KEY" -C /tmp tree -fo /tmp/tree.siv
    rm /tmp/tree/0/large
    mkdir -p tree/1
    cp "$OLD" tree/1/1
    chattr +i tree/1/1
    exits 6 sivcrypt unpack -k "$KEY" /tmp/tree.siv --force
    says 'tree/0/large: not restored'
    says 'tree/1/1: not restored'
    diff -r -x 1 /tmp/tree tree
    equal "$(find . -name '.sivcrypt-*')" ''
}
run_on one_name_that_cannot_be_restored ext4
