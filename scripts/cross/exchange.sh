# shellcheck shell=bash
# Every feature, written by one build and read by another. Source this from bash.
#
#   exchange FOLDER WRITER READER [TIME]    the builds are names of commands' arrays; TIME dates some files

_make_tree() {
    mkdir -p tree/été
    { head -c 1500000 /dev/urandom && seq 200000; } >tree/été/plain
    ln tree/été/plain tree/hard
    ln -s été/plain tree/soft
    mkfifo tree/fifo
    truncate -s 5G tree/sparse && echo end >>tree/sparse
    chmod 2750 tree/été
    touch -d "$1" tree/hard tree/été tree/sparse
    touch -h -d "$1 next week" tree/soft
    touch -d "$1 80 years ago" tree/fifo
    ln tree/hard plain
}

_describe() {
    (cd "$1" && find . -mindepth 1 -printf '%p %y %m %T@ %l\n' | sort && tail -c 4 sparse && cksum <hard)
}

_exchange_files() {
    local options
    for options in '' '--cipher aes-256-gcm-siv' '--cipher chacha20-poly1305-psiv' -z --pad -a --parity --deterministic '--sign signing'; do
        # shellcheck disable=SC2086 # Several words.
        "${writer[@]}" encrypt -k key $options --force plain -o file.siv
        "${reader[@]}" decrypt -k key --force file.siv -o copy
        cmp copy plain
        [[ $(stat -c %y copy) == "$(stat -c %y plain)" ]]
        "${reader[@]}" decrypt -k key -c file.siv --offset 2M | cmp - <(tail -c +2097153 plain)
    done
    "${reader[@]}" verify --signer signers file.siv
    "${writer[@]}" encrypt -k key --context here < <(cat plain) | "${reader[@]}" decrypt -k key --context here | cmp - plain

    "${writer[@]}" encrypt --passphrase-file passphrase --kdf-memory 1M -R recipients --seed-file seed --force --parity plain -o file.siv
    "${reader[@]}" decrypt --passphrase-file passphrase -c file.siv | cmp - plain
    cp file.siv whole.siv
    dd if=/dev/zero of=file.siv bs=4K seek=9 count=2 conv=notrunc status=none
    "${reader[@]}" repair -q file.siv
    cmp file.siv whole.siv
    touch -r plain file.siv
    "${writer[@]}" rekey -i identity --new-key-file key file.siv
    "${reader[@]}" decrypt -k key -c file.siv | cmp - plain
    [[ $(date -r file.siv +%Y) == "$(date -r plain +%Y)" ]]
}

_exchange_logs() {
    cat plain plain | "${writer[@]}" encrypt -k key --log -o log.siv
    echo more | "${reader[@]}" encrypt -k key --log -o log.siv
    "${reader[@]}" decrypt -k key -c log.siv | cmp - <(cat plain plain && echo more)
}

_exchange_nights() {
    local night=(pack -R recipients --seed-file seed --sign signing tree --snapshot state --output-dir nights)
    "${writer[@]}" "${night[@]}"
    echo more >>tree/hard
    "${reader[@]}" "${night[@]}"
    echo again >>tree/hard
    touch -r tree/été tree/hard
    "${writer[@]}" "${night[@]}"
    "${reader[@]}" history nights --signer signers >/dev/null
    [[ $("${reader[@]}" list -i identity nights --changes) == *hard* ]]
    "${writer[@]}" prune -q -i identity -R recipients --seed-file seed --signer signers --sign signing nights --keep-last 1
    "${reader[@]}" unpack -q -i identity --signer signers nights -C out
    diff <(_describe tree) <(_describe out/tree)
    [[ out/tree/hard -ef out/tree/été/plain ]]
}

exchange() (
    declare -n writer=$2 reader=$3
    mkdir "$1" && cd "$1"
    export STATE_DIRECTORY=$PWD
    _make_tree "${4:-2040-02-03 04:05:06.789 UTC}"
    "${writer[@]}" keygen -q -o key
    "${writer[@]}" keygen -q --seed -o seed
    "${writer[@]}" keygen -q --signing -o signing
    "${reader[@]}" keygen -q --identity --pq -o identity
    "${writer[@]}" pubkey identity >recipients
    "${reader[@]}" pubkey signing >signers
    echo 'corrèct horse' >passphrase
    _exchange_files
    _exchange_logs
    _exchange_nights
)
