# shellcheck shell=bash
# A log keeps what was flushed, and goes on after a power cut.

shows() {
    [[ $(sivcrypt decrypt -k "$KEY" -c app.siv 2>/dev/null) == *"$1" ]]
}

a_cut_during_writing() {
    local writer line
    rm -f /tmp/fifo
    mkfifo /tmp/fifo
    sivcrypt encrypt --log --flush-every 0 -k "$KEY" -o app.siv </tmp/fifo &
    writer=$!
    exec 7>/tmp/fifo
    # The writer syncs before it reads on, so all but the last line that shows are safe.
    for line in first second maybe; do
        echo "$line" >&7
        eventually shows "$line"
    done
    power_cut "$writer"
    exec 7>&-
    echo 'after the reboot' | sivcrypt encrypt --log -k "$KEY" -o app.siv
    power_cut
    exits 6 sivcrypt decrypt -k "$KEY" app.siv -o restored
    equal "$(grep -v maybe restored)" $'first\nsecond\nafter the reboot'
}
run_on a_cut_during_writing "${DISKS[@]}"

a_second_writer() {
    rm -f /tmp/lines
    mkfifo /tmp/lines
    sivcrypt encrypt --log --flush-every 0 -k "$KEY" -o app.siv </tmp/lines &
    exec 7>/tmp/lines
    echo first >&7
    eventually test -s "$STORED/app.siv"
    exits 1 sivcrypt encrypt --log -k "$KEY" -o app.siv <<<second 7>&-
    says 'another'
    exec 7>&-
    wait $!
    holds "$STORED/app.siv" <(echo first)
}
run_on a_second_writer smb nfs
