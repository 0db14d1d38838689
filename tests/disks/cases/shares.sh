# shellcheck shell=bash
# On a share, what counts is what the server stored.

new_file() {
    sivcrypt encrypt -k "$KEY" "$PLAIN" -o file.siv
    holds "$STORED/file.siv" "$PLAIN"
    sivcrypt decrypt -k "$KEY" file.siv
    cmp "$STORED/file" "$PLAIN"
    sivcrypt keygen -o key
    sivcrypt encrypt -k "$STORED/key" -c "$OLD" >/dev/null
    only file file.siv key
}
run_on new_file "${SHARES[@]}"

# rclone heeds the closes of a file that is still empty in another way. Starting a program makes one.
empty_or_from_a_program() {
    sivcrypt encrypt -k "$KEY" -o file.siv --from-command -- cat "$PLAIN"
    holds "$STORED/file.siv" "$PLAIN"
    sivcrypt encrypt -k "$KEY" </dev/null | sivcrypt decrypt -k "$KEY" -o empty
    cmp "$STORED/empty" /dev/null
    only empty file.siv
}
run_on empty_or_from_a_program "${SHARES[@]}"

# Runs take turns, even where the lock cannot be held through the rename. One that did not would
# find the seed changed, or gone.
shared_seed() {
    sivcrypt keygen --seed -o /tmp/seed-$$
    cp /tmp/seed-$$ seed
    local runs=() run
    for run in 1 2 3 4; do
        sivcrypt encrypt -k "$KEY" --seed-file seed -c "$OLD" >/dev/null &
        runs+=($!)
    done
    for run in "${runs[@]}"; do wait "$run"; done
    is_seed "$STORED/seed"
    only seed
}
run_on shared_seed "${SHARES[@]}"

forced() {
    sivcrypt encrypt -k "$KEY" -c "$OLD" | cat >file.siv
    exits 1 sivcrypt encrypt -k "$KEY" "$PLAIN" -o file.siv
    holds "$STORED/file.siv" "$OLD"
    sivcrypt encrypt -k "$KEY" "$PLAIN" -o file.siv --force
    holds "$STORED/file.siv" "$PLAIN"
    only file.siv
}
run_on forced "${SHARES[@]}"

redirected() {
    sivcrypt encrypt -k "$KEY" -c "$PLAIN" >file.siv
    # The kernel releases a FUSE file after its last close has returned.
    eventually sivcrypt verify -k "$KEY" "$STORED/file.siv"
    holds "$STORED/file.siv" "$PLAIN"
}
run_on redirected "${SHARES[@]}"

rekey() {
    sivcrypt encrypt -k "$KEY" -c "$PLAIN" | cat >file.siv
    sivcrypt rekey -k "$KEY" --new-key-file "$NEW_KEY" file.siv || fail "left: $(ls -A "$STORED")"
    holds "$STORED/file.siv" "$PLAIN" "$NEW_KEY"
    only file.siv
}
run_on rekey "${SHARES[@]}"

used_seed() {
    sivcrypt keygen --seed -o /tmp/seed-$$
    cp /tmp/seed-$$ seed
    sivcrypt encrypt -k "$KEY" --seed-file seed -c "$PLAIN" >/dev/null || fail "left: $(ls -A "$STORED")"
    exits 1 cmp -s "$STORED/seed" /tmp/seed-$$
    is_seed "$STORED/seed"
    only seed
}
run_on used_seed "${SHARES[@]}"

# The server may refuse to replace a file that is open. One of the two versions must remain.
forced_while_open() {
    sivcrypt encrypt -k "$KEY" -c "$OLD" | cat >file.siv
    exec 3<file.siv
    exits '[01]' sivcrypt encrypt -k "$KEY" "$PLAIN" -o file.siv --force 3<&-
    exec 3<&-
    find "$STORED" -type f -exec sivcrypt verify -k "$KEY" {} \; -print | grep -q . || fail "nothing is left: $(</tmp/stderr)"
}
run_on forced_while_open smb nfs

# The file is small, so that rclone sends it only when it is closed.
full_server() {
    echo small >/tmp/small
    sivcrypt encrypt -k "$KEY" -c "$OLD" | cat >file.siv
    exits 1 cp /dev/zero "$STORED/../filler"
    exits 1 sivcrypt encrypt -k "$KEY" /tmp/small -o file.siv --force
    holds "$STORED/file.siv" "$OLD"
    exits 1 sivcrypt encrypt -k "$KEY" /tmp/small -o file.siv --force --no-sync
    holds "$STORED/file.siv" "$OLD"
    exits 1 sivcrypt encrypt -k "$KEY" /tmp/small -o new.siv
    [[ ! -e $STORED/new.siv ]]
}
run_on full_server smb nfs rclone
