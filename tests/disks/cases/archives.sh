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
