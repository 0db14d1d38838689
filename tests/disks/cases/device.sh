# shellcheck shell=bash
# A small device: little memory, and a CPU with no generator.

# The fleet recipe's night, with a database of 24 MB.
nights_in_16_mib() {
    local night
    sivcrypt keygen -q --identity --pq -o operator.id
    sivcrypt pubkey operator.id >operator.pub
    sivcrypt keygen -q --seed -o seed
    sivcrypt keygen -q --signing -o signing.key
    mkdir data
    head -c 18M /dev/urandom | base64 >data/app.db
    for night in 1 2; do
        echo "night $night" >>data/app.db
        sync -f . && echo 3 >/proc/sys/vm/drop_caches
        within 16M sivcrypt pack -R operator.pub --seed-file seed --sign signing.key --parity \
            data --snapshot state --to-command -- dd of='{}' bs=64K conv=fsync status=none
    done
    power_cut
    TMPDIR=$PWD within 16M sivcrypt unpack -i operator.id ./*.siv --only data/app.db -c | cmp - data/app.db
}
run_on nights_in_16_mib ext4

# Were the counter to come back, a dead generator would give the next run the last one's file key.
the_counter_survives_a_cut() {
    local values=() run
    ! grep -qw rdrand /proc/cpuinfo || fail 'this CPU has a generator'
    mkdir state && sync -f .
    for run in 0 1 2; do
        STATE_DIRECTORY=/mnt/state sivcrypt encrypt -k "$KEY" < <(echo "run $run") >/tmp/out.siv
        values+=("$(cksum <state/sivcrypt.counter)")
        power_cut
        equal "$(cksum <state/sivcrypt.counter)" "${values[run]}"
    done
    equal "$(printf '%s\n' "${values[@]}" | sort -u | wc -l)" 3
}
run_on the_counter_survives_a_cut ext4 ext4-no-journal vfat f2fs

# Linux would grant this much, and then kill.
a_passphrase_needs_free_memory() {
    local free
    free=$(sed -n 's/^MemAvailable: *\([0-9]*\) kB/\1/p' /proc/meminfo)
    echo 'correct horse' >passphrase
    exits 5 sivcrypt encrypt --passphrase-file passphrase --kdf-memory "$((free / 1024 + 8))M" "$PLAIN" -o file.siv
    says 'machine.*leaves'
    says --kdf-memory
    only passphrase
}
run_on a_passphrase_needs_free_memory tmpfs

# _cached FILE: its MiB in the page cache.
_cached() {
    echo $(($(fincore --bytes --noheadings --output RES "$1") >> 20))
}

leaves_the_cache_as_it_was() {
    head -c 20M /dev/urandom >cold
    cp cold warm && sync -f .
    dd if=cold iflag=nocache count=0 status=none
    # With no generator and no lasting state, this reads it twice.
    sivcrypt encrypt -k "$KEY" -c cold >/dev/null
    equal "$(_cached cold)" 0
    sivcrypt pack -k "$KEY" --no-compress cold warm >/dev/null
    equal "$(_cached cold) $(_cached warm)" '0 20'
}
run_on leaves_the_cache_as_it_was ext4

reads_small_files_ahead_and_drops_them() {
    small_files tree 100
    sync -f . && echo 1 >/proc/sys/vm/drop_caches
    sivcrypt pack -k "$KEY" tree -o /tmp/tree.siv
    (($(fincore --noheadings --output PAGES tree/*/* | grep -cvw 0) < 10))
    sivcrypt unpack -k "$KEY" /tmp/tree.siv -C /tmp/out
    diff -r tree /tmp/out/tree
}
run_on reads_small_files_ahead_and_drops_them ext4
