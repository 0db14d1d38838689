# shellcheck shell=bash
# A file system that lacks one operation.

rekey_without_chmod() {
    sivcrypt encrypt -k "$KEY" "$PLAIN" -o "$STORED/file.siv"
    chmod 640 "$STORED/file.siv"
    exits 1 chmod 600 file.siv
    sivcrypt rekey -k "$KEY" --new-key-file "$NEW_KEY" file.siv
    holds file.siv "$PLAIN" "$NEW_KEY"
    only file.siv
}
run_on rekey_without_chmod no-chmod

no_sync_is_suggested() {
    exits 1 sivcrypt encrypt -k "$KEY" "$PLAIN" -o file.siv
    says --no-sync
    only
    sivcrypt encrypt -k "$KEY" "$PLAIN" -o file.siv --no-sync
    holds "$STORED/file.siv" "$PLAIN"
}
run_on no_sync_is_suggested no-sync

read_only_seed() {
    sivcrypt keygen --seed -o seed
    mkdir -p /tmp/read-only
    mount --bind -o ro . /tmp/read-only
    trap 'umount /tmp/read-only' EXIT
    exits 0 sivcrypt encrypt -k "$KEY" --seed-file /tmp/read-only/seed -c "$PLAIN" >/tmp/file.siv
    says read-only
    holds /tmp/file.siv "$PLAIN"
}
run_on read_only_seed ext4 nfs
