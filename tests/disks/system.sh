#!/usr/bin/env bash
# Makes the guest's system from Debian's packages, once, and prints the folder that holds it:
# `kernel`, `root.img`, and `initrd` with what mounts that. The packages are unpacked, not installed.
set -euo pipefail
cd "$(dirname "$0")/../.."
source scripts/cross/packages.sh
PATH=$PATH:/usr/sbin:/sbin

packages=(
    bash busybox-static coreutils diffutils findutils grep libgcc-s1 mount tar util-linux util-linux-extra
    acl attr dmsetup strace
    btrfs-progs dosfstools e2fsprogs exfatprogs f2fs-tools
    bindfs fuse3 nfs-kernel-server rclone samba
)
boot_modules=(virtio_pci virtio_blk crc32c_generic ext4 overlay)

need_packages cpio mke2fs:e2fsprogs qemu-system-x86_64:qemu-system-x86
system=${XDG_CACHE_HOME:-$HOME/.cache}/sivcrypt/disks-$(sha256sum <tests/disks/system.sh | cut -c -12)
mkdir -p "$system"
cd "$system"
exec 9>lock
flock 9
[[ ! -e initrd ]] || exec pwd

rm -rf work
mkdir -p work/{apt/partial,root,initrd/bin}
cd work
# apt works on fresh lists of its own, as for an empty system, so it names every dependency.
apt=(-o "Dir::State::lists=$PWD/apt" -o Dir::State::status=/dev/null -o "Dir::Cache=$PWD/apt"
    -o Acquire::Languages=none -o "APT::Sandbox::User=$(id -un)")
# One unreachable source fails the update, yet the others may have what we need.
apt-get "${apt[@]}" -qq update >&2 || true

# Later kernels hide a fault of btrfs that devices in the field have.
kernel=$(apt-cache "${apt[@]}" pkgnames | grep -E '^linux-image-6.1.0-[0-9]+-amd64$' | sort -V | tail -n 1) || {
    echo "error: apt offers no Linux 6.1; this test needs Debian 12's package lists" >&2
    exit 1
}
modules=lib/modules/${kernel#linux-image-}
echo "unpacking $kernel and the guest's programs into $system" >&2
mapfile -t needed < <(apt-get "${apt[@]}" install --simulate --no-install-recommends "${packages[@]}" |
    awk '$1 == "Inst" && $2 !~ /^(lib)?(python|perl)/ { print $2 }')
apt-get "${apt[@]}" -qq download "$kernel" "${needed[@]}" >&2
dpkg-deb --fsys-tarfile "$kernel"_*.deb | tar x -C root --wildcards './boot/vmlinuz-*' \
    "./$modules/kernel/"{arch/x86/crypto,crypto,drivers/{block,dax,md,virtio},fs,lib,net/{dns_resolver,sunrpc}}
rm "$kernel"_*.deb
for package in *.deb; do
    dpkg-deb --fsys-tarfile "$package" | tar x -C root --exclude='./usr/share/'{doc,locale,man}
done
root/bin/busybox depmod -b root "${modules##*/}"
mkdir -p root/{dev,mnt,proc,run,sys,tmp}
for program in awk ip modprobe poweroff sed; do
    ln -sf /bin/busybox "root/sbin/$program"
done

mv root/boot/vmlinuz-* ../kernel
mke2fs -q -F -t ext4 -O ^has_journal -d root ../root.img 1G >&2
cp root/bin/busybox initrd/bin
for module in "${boot_modules[@]}"; do
    grep -E "/${module//_/[-_]}\.ko:" "root/$modules/modules.dep"
done | tr ': ' '\n' | sed -n "s|.|$modules/&|p" | sort -u | cpio --quiet -pd -D root "$PWD/initrd"
cp "root/$modules/modules.dep" "initrd/$modules"
echo "${boot_modules[@]}" >initrd/boot-modules
(cd initrd && find . | cpio --quiet -o -H newc) >initrd.cpio
cd ..
mv work/initrd.cpio initrd
rm -rf work
pwd
