# shellcheck shell=bash disable=SC2034 # The cases use the variables.
# The file systems that a case can run on, and the power cut.

# On an image, so `power_cut` works.
DISKS=(ext4 ext4-no-journal btrfs vfat exfat f2fs)
# Served by the guest itself. What the server really stored is in $STORED.
SHARES=(smb nfs rclone rclone-cached)

IMAGE=/tmp/disk.img DEVICE=/dev/loop0

# Waits until the command succeeds.
eventually() {
    local deadline=$((SECONDS + 120))
    until "$@"; do
        ((SECONDS < deadline)) || return
        sleep 0.1
    done
}

_format() {
    truncate -s 128M "$1"
    case $FILE_SYSTEM in
        ext4) mke2fs -q -t ext4 -b 4096 -N 2048 "$1" ;;
        ext4-no-journal) mke2fs -q -t ext4 -b 4096 -N 2048 -O ^has_journal "$1" ;;
        vfat) mkfs.fat -F 32 "$1" ;;
        *) "mkfs.$FILE_SYSTEM" "$1" ;;
    esac >/dev/null
    fallocate --dig-holes "$1"
}

_mount_image() {
    local options=defaults
    # No timer may save what a program forgot to sync.
    [[ $FILE_SYSTEM != @(ext4|btrfs) ]] || options=commit=300
    losetup "$DEVICE" "$IMAGE"
    mount -t "${FILE_SYSTEM%%-*}" -o "$options" "$DEVICE" /mnt
    cd /mnt || return
}

_serve_smb() {
    mkdir -p /run/samba /var/lib/samba/private /var/log/samba
    cat >/tmp/smb.conf <<END
[global]
interfaces = 127.0.0.1
bind interfaces only = yes
smb ports = 445
map to guest = bad user
guest account = root
load printers = no
[share]
path = $1
guest ok = yes
read only = no
END
    smbd --daemon --configfile /tmp/smb.conf
    modprobe -a cifs nls_utf8
    eventually /bin/busybox mount -t cifs -o ip=127.0.0.1,username=guest,password=,vers=3.0 //127.0.0.1/share "$2"
}

_serve_nfs() {
    mkdir -p /var/lib/nfs/v4recovery
    touch /var/lib/nfs/etab
    mount -t nfsd nfsd /proc/fs/nfsd
    exportfs -i -o rw,fsid=0,no_root_squash,no_subtree_check "127.0.0.1:$1"
    rpc.mountd --no-nfs-version 3
    rpc.nfsd --host 127.0.0.1 --no-nfs-version 3 --grace-time 10 2
    echo Y >/proc/fs/nfsd/v4_end_grace
    /bin/busybox mount -t nfs4 -o vers=4.2,addr=127.0.0.1,clientaddr=127.0.0.1 127.0.0.1:/ "$2"
}

# _serve_fuse FOLDER COMMAND...: the command outlives the case.
_serve_fuse() {
    setsid "${@:2}" &>"$1.log" &
    eventually mountpoint -q "$1"
}

# through_fuse COMMAND...: runs it in this folder as bindfs shows it, where `syncfs` does nothing.
through_fuse() {
    mkdir -p /run/bound
    _serve_fuse /run/bound bindfs -f "$PWD" /run/bound
    (cd /run/bound && "$@")
    umount /run/bound
    eventually _bindfs_is_gone
}

_bindfs_is_gone() {
    ! grep -qsa "/run/boun[d]" /proc/[0-9]*/cmdline
}

# _serve STORE FOLDER
_serve() {
    mkdir -p "$1" "$2"
    mount -t tmpfs -o size=8M store "$1"
    case $FILE_SYSTEM in
        smb | nfs) "_serve_$FILE_SYSTEM" "$1" "$2" ;;
        rclone) _serve_fuse "$2" rclone --config /dev/null mount "$1" "$2" ;;
        rclone-cached)
            _serve_fuse "$2" rclone --config /dev/null mount --vfs-cache-mode writes --vfs-write-back 0 "$1" "$2"
            ;;
        no-chmod) _serve_fuse "$2" bindfs -f --chmod-deny --chown-deny --chgrp-deny "$1" "$2" ;;
        # The server's own syncs fail, and it passes that on.
        no-sync)
            _serve_fuse "$2" strace -f -o /dev/null -e trace=fsync,fdatasync \
                -e inject=fsync,fdatasync:error=EOPNOTSUPP bindfs -f "$1" "$2"
            ;;
        *) return 1 ;;
    esac
}

# attach FILE_SYSTEM: enters an empty folder on it.
attach() {
    FILE_SYSTEM=$1
    if [[ $1 == tmpfs ]]; then
        mount -t tmpfs case /mnt
        cd /mnt || return
    elif [[ " ${DISKS[*]} " == *" $1 "* ]]; then
        [[ -e /tmp/$1.empty ]] || _format "/tmp/$1.empty"
        cp "/tmp/$1.empty" "$IMAGE"
        _mount_image
    else
        mountpoint -q "/run/shares/$1" || _serve "/run/stores/$1" "/run/shares/$1"
        STORED=/run/stores/$1/$$
        mkdir "/run/shares/$1/$$"
        cd "/run/shares/$1/$$" || return
    fi
}

detach() {
    umount -q -l /mnt
    losetup --detach-all
    rm -rf /run/stores/*/*
    # No case may meet what another left.
    find /tmp -mindepth 1 -maxdepth 1 ! -name given ! -name '*.empty' ! -name smb.conf -exec rm -rf {} +
}

# Keeps only what has reached the disk, and starts again as after a boot. Arguments are processes
# that the cut ends.
power_cut() {
    cp "$IMAGE" "$IMAGE.cut"
    if (($#)); then
        kill -KILL "$@"
        wait "$@" || true
    fi
    cd /
    umount /mnt
    losetup --detach "$DEVICE"
    mv "$IMAGE.cut" "$IMAGE"
    # Status 1 means that it repaired something, as a boot would.
    [[ $FILE_SYSTEM != ext4-no-journal ]] || e2fsck -fy "$IMAGE" >/dev/null || (($? == 1))
    _mount_image
}
