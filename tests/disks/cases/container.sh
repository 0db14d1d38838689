# shellcheck shell=bash
# What a container changes: a memory limit, being process 1, and an empty root.

memory_limit() {
    echo 'correct horse' >passphrase
    local encrypt=(sivcrypt encrypt --passphrase-file passphrase --kdf-passes 1 "$PLAIN")
    exits 5 within 48M "${encrypt[@]}" -o file.siv
    says memory
    only passphrase
    "${encrypt[@]}" -o file.siv
    exits 5 within 48M sivcrypt decrypt --passphrase-file passphrase file.siv
    says memory
    within 48M "${encrypt[@]}" --kdf-memory 16M -o small.siv
    within 48M sivcrypt encrypt -k "$KEY" "$PLAIN" -o keyed.siv
}
run_on memory_limit tmpfs

# The kernel drops a signal to process 1 that has no handler. On FAT, the output has a name to remove.
terminated_as_process_1() {
    mkfifo /tmp/input-$$
    timeout -s KILL 40 unshare --pid --kill-child sivcrypt encrypt -k "$KEY" -o file.siv </tmp/input-$$ &
    exec 3>/tmp/input-$$
    # More than a pipe holds, so the work is under way when this ends.
    head -c 3M /dev/zero >&3
    kill -TERM "$(/bin/busybox pidof sivcrypt)"
    exits 143 wait $!
    only
}
run_on terminated_as_process_1 tmpfs vfat

# A static binary is alone in there. Another has its libraries.
no_dev_or_proc() {
    cp /disks/bin/sivcrypt "$PLAIN" .
    cp --parents /lib64/ld-linux-x86-64.so.2 /lib/x86_64-linux-gnu/lib{c.so.6,gcc_s.so.1,m.so.6} .
    chroot . /sivcrypt keygen -o key
    chroot . /sivcrypt keygen --identity -o identity
    chroot . /sivcrypt encrypt -k key plain
    holds plain.siv "$PLAIN" key
}
run_on no_dev_or_proc tmpfs
