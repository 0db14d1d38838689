# shellcheck shell=bash
# Access rights, times and extended attributes.

rekey_keeps() {
    local before
    before=$("$@" file.siv)
    sivcrypt rekey -k "$KEY" --new-key-file "$NEW_KEY" file.siv
    equal "$("$@" file.siv)" "$before"
    holds file.siv "$PLAIN" "$NEW_KEY"
}

# The mode's group bits show the mask, so a copy of the mode alone would let the group in.
rekey_keeps_the_acl() {
    sivcrypt encrypt -k "$KEY" "$PLAIN" -o file.siv
    chown nobody:nogroup file.siv
    setfacl --set u::rw,u:7:rw,g::-,o::- file.siv
    rekey_keeps getfacl --numeric
}
run_on rekey_keeps_the_acl ext4 btrfs

rekey_adds_no_default_acl() {
    sivcrypt encrypt -k "$KEY" "$PLAIN" -o file.siv
    setfacl --default --modify u:7:rw .
    rekey_keeps getfacl --numeric
}
run_on rekey_adds_no_default_acl ext4

rekey_keeps_extended_attributes() {
    sivcrypt encrypt -k "$KEY" "$PLAIN" -o file.siv
    setfattr --name user.origin --value 'camera 7' file.siv
    rekey_keeps getfattr --dump
}
run_on rekey_keeps_extended_attributes ext4 btrfs

rekey_moves_the_time() {
    sivcrypt encrypt -k "$KEY" "$PLAIN" -o file.siv
    touch --date '2020-02-02 02:02:02' file.siv
    sivcrypt rekey -k "$KEY" --new-key-file "$NEW_KEY" file.siv
    equal "$(date --reference file.siv +%FT%T)" 2020-02-02T02:02:04
}
run_on rekey_moves_the_time ext4 vfat smb nfs

ciphertext_takes_the_default_acl() {
    setfacl --default --set u::rw,u:7:rw,g::-,o::- .
    touch ordinary
    sivcrypt encrypt -k "$KEY" "$PLAIN" -o file.siv
    equal "$(getfacl --omit-header file.siv)" "$(getfacl --omit-header ordinary)"
    sivcrypt decrypt -k "$KEY" file.siv
    equal "$(stat --format %a file)" 600
}
run_on ciphertext_takes_the_default_acl ext4 btrfs

# These keep times in steps of 2 s, 10 ms and 100 ns.
update_heeds_coarse_times() {
    echo old >/tmp/note
    touch --date '2020-02-02 02:02:03.987654321' /tmp/note
    sivcrypt encrypt -k "$KEY" /tmp/note --output-dir . --update
    # Read through the share, the writer's handle would stay open, and Samba would show the time of writing.
    cp "${STORED:-.}/note.siv" /tmp/first
    sync -f . && echo 3 >/proc/sys/vm/drop_caches
    sivcrypt encrypt -k "$KEY" /tmp/note --output-dir . --update
    cmp note.siv /tmp/first
    echo new >/tmp/note
    touch --date '2020-02-02 02:02:04.1' /tmp/note
    sivcrypt encrypt -k "$KEY" /tmp/note --output-dir . --update
    holds note.siv /tmp/note
    only note.siv
}
run_on update_heeds_coarse_times vfat exfat smb
