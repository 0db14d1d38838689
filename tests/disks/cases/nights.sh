# shellcheck shell=bash
# A power cut or a full disk, during a night or a prune, loses no night that was stored and is kept.

_night() {
    head -c 30000 /dev/urandom >>/tmp/tree/log
    sivcrypt pack -k "$KEY" -C /tmp tree --snapshot state --output-dir nights
}

_four_nights() {
    rm -rf /tmp/tree
    mkdir /tmp/tree
    for _ in 1 2 3 4; do _night; done
}

# _restores [OPTION...]: a night gives a start of the log, which only grows.
_restores() {
    sivcrypt unpack -k "$KEY" nights "$@" --only tree/log -c >/tmp/restored
    cmp -n "$(stat -c %s /tmp/restored)" /tmp/restored /tmp/tree/log
}

# _cut_at CALLS COUNT COMMAND...: the power goes at that one of those calls. Fails if it never came.
_cut_at() {
    local status=0
    strace -f -o /dev/null -e trace="$1" -e inject="$1:signal=KILL:when=$2" "${@:3}" 2>/tmp/stderr || status=$?
    [[ $status == @(0|137) ]] || fail "status $status: $(</tmp/stderr)"
    power_cut
    ((status))
}

cut_during_a_night() {
    local step=0
    _four_nights
    while _cut_at fsync,fdatasync $((++step)) sivcrypt pack -k "$KEY" -C /tmp tree --snapshot state --output-dir nights; do
        head -c 5000 /dev/urandom >>/tmp/tree/log
    done
    ((step > 4))
    _night
    power_cut
    _restores
    cmp /tmp/restored /tmp/tree/log
    equal "$(find nights -name '*-full.siv' | wc -l)" 1
    sivcrypt verify -k "$KEY" nights
}
run_on cut_during_a_night ext4 btrfs

cut_during_a_prune() {
    local calls step cuts=0
    _four_nights
    cp -R nights /tmp/unpruned
    for calls in fsync,fdatasync unlink,unlinkat; do
        step=0
        while _cut_at $calls $((++step)) sivcrypt prune -q -k "$KEY" nights --keep-last 2; do
            _restores --at 3
            cuts=$((cuts + 1))
            rm -r nights && cp -R /tmp/unpruned nights && sync -f .
        done
        sivcrypt prune -q -k "$KEY" nights --keep-last 2
        equal "$(find nights -type f | wc -l)" 2
        _restores
        cmp /tmp/restored /tmp/tree/log
        rm -r nights && cp -R /tmp/unpruned nights && sync -f .
    done
    rm -r /tmp/unpruned
    ((cuts > 6))
}
run_on cut_during_a_prune ext4

a_prune_on_a_full_disk() {
    _four_nights
    exits 1 dd if=/dev/zero of=filler bs=1M
    exits 1 sivcrypt prune -q -k "$KEY" nights --keep-last 2
    says 'no space'
    equal "$(find nights -type f | wc -l)" 4
    rm filler
    sivcrypt prune -q -k "$KEY" nights --keep-last 2
    power_cut
    _restores --at 3
    sivcrypt verify -k "$KEY" nights
}
run_on a_prune_on_a_full_disk vfat
