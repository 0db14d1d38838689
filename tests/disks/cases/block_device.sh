# shellcheck shell=bash
# A container written straight to a device that is larger than it.

# Holding the device open keeps the kernel from flushing it when sivcrypt closes it.
write_to_device() {
    head -c 2M /dev/zero >image
    losetup "$DEVICE" image
    exec 3<"$DEVICE"
    exits 0 sivcrypt encrypt -k "$KEY" "$PLAIN" --force -o "$DEVICE"
}

the_length_is_told() {
    local length
    length=$(sivcrypt encrypt -k "$KEY" -c "$PLAIN" | wc -c)
    write_to_device
    says "\\b$length\\b"
    head -c "$length" image >file.siv
    holds file.siv "$PLAIN"
}
run_on the_length_is_told tmpfs

# On zeros only: the search through random bytes takes minutes under emulation.
salvage_gets_everything() {
    write_to_device
    exits 4 sivcrypt decrypt -k "$KEY" --salvage -c "$DEVICE" >restored
    cmp restored "$PLAIN"
}
run_on salvage_gets_everything tmpfs
