# shellcheck shell=bash disable=SC2034 # The cases use the variables.
# What a case is given, and what it can assert.

# Two keys and two plaintexts, which are not on the file system under test.
KEY=/tmp/given/key NEW_KEY=/tmp/given/new-key PLAIN=/tmp/given/plain OLD=/tmp/given/old

fail() {
    echo "$*" >&2
    exit 1
}

# holds FILE PLAINTEXT [KEY]: the file decrypts to the plaintext.
holds() {
    sivcrypt decrypt -k "${3:-$KEY}" -c "$1" | cmp - "$2" || fail "$1 does not hold $2: $(ls -lA "$(dirname "$1")")"
}

# exits STATUS COMMAND...: the status may be a pattern. Keeps the command's stderr for `says`.
exits() {
    local expected=$1 status=0
    shift
    "$@" 2>/tmp/stderr || status=$?
    # shellcheck disable=SC2053
    [[ $status == $expected ]] || fail "status $status, not $expected: $* $(</tmp/stderr)"
}

# says PATTERN: the last command under `exits` said this.
says() {
    grep -qiE -e "$1" /tmp/stderr || fail "no '$1' in the message: $(</tmp/stderr)"
}

# equal ACTUAL EXPECTED
equal() {
    [[ $1 == "$2" ]] || fail "got: $1"$'\n'"expected: $2"
}

# only NAME...: the current folder holds these, in sorted order, and no leftovers.
only() {
    local names
    names=$(ls -A)
    equal "${names//$'\n'/ }" "$*"
}

# is_seed FILE: a copy of it works as a seed.
is_seed() {
    cp "$1" /tmp/seed-copy
    sivcrypt encrypt -k "$KEY" --seed-file /tmp/seed-copy -c "$OLD" >/dev/null
}

# small_files FOLDER COUNT: makes a tree of files that all differ, in four subfolders.
small_files() {
    local index
    rm -rf "$1"
    mkdir -p "$1"/{0..3}
    for ((index = 0; index < $2; index++)); do
        printf "%$((index * 37))s\n" "file $index" >"$1/$((index % 4))/$index"
    done
}

# within LIMIT COMMAND...: in a cgroup with that much memory.
within() (
    echo +memory >/sys/fs/cgroup/cgroup.subtree_control
    mkdir -p /sys/fs/cgroup/small
    echo "$1" >/sys/fs/cgroup/small/memory.max
    echo "$BASHPID" >/sys/fs/cgroup/small/cgroup.procs
    exec "${@:2}"
)
