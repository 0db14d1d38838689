# shellcheck shell=bash
# Runs each chosen case in a process of its own, reports as it goes, and turns the machine off.

export PATH=/disks/bin:/usr/bin:/bin:/usr/sbin:/sbin HOME=/tmp
exec </dev/null &>/dev/ttyS1
stty -F /dev/ttyS1 -onlcr
source /disks/guest/file_systems.sh

printf '%s\n' root:x:0:0::/tmp:/bin/bash nobody:x:65534:65534::/tmp:/bin/false >/etc/passwd
printf '%s\n' root:x:0: nogroup:x:65534: >/etc/group
echo '127.0.0.1 localhost guest' >/etc/hosts
echo guest >/proc/sys/kernel/hostname
ip link set lo up
modprobe -a loop fuse
# Nothing reaches a disk unless a program asks for it.
echo 0 >/proc/sys/vm/dirty_writeback_centisecs

# An idle guest gathers entropy only while something waits to read it.
head -c 1 /dev/random >/dev/null
mkdir /tmp/given
sivcrypt keygen -q -o /tmp/given/key
sivcrypt keygen -q -o /tmp/given/new-key
head -c 200000 /dev/urandom >/tmp/given/plain
head -c 70000 /dev/urandom >/tmp/given/old

pattern=$(</disks/pattern) passed=0 failed=()

# run_on FUNCTION FILE_SYSTEM...: how a file of cases names each of them.
run_on() {
    local function=$1 file_system name start
    shift
    for file_system; do
        name=${file##*/}
        name=${name%.sh}/$function/$file_system start=$SECONDS
        [[ $name =~ $pattern ]] || continue
        if timeout -k 5 180 bash /disks/guest/case.sh "$file" "$function" "$file_system" &>/tmp/log; then
            echo "ok      $name ($((SECONDS - start)) s)"
            passed=$((passed + 1))
        else
            echo "FAILED  $name (status $?)"
            tail -n 12 /tmp/log | sed 's/^/        /'
            failed+=("$name")
        fi
        detach
    done
}

for file in /disks/cases/*.sh; do
    # shellcheck source=/dev/null
    source "$file"
done
echo "disks: $passed passed, ${#failed[@]} failed, on Linux $(uname -r), in $SECONDS s"
# Setting the port's speed waits until it has sent everything.
stty -F /dev/ttyS1 115200
poweroff -f
