#!/usr/bin/env bash
# Compares the kernels with a peer's in a model of the cores. docs/platforms.md has the method.
#
#   scripts/arm/model.sh [arm64] [armhf] [armv5te] [armv6] [mipsel] [mips]    by default all
set -euo pipefail
shopt -s inherit_errexit
cd "$(dirname "$0")/../.."
source scripts/arm/tools.sh
source scripts/cross/device.sh

need_packages python3 qemu-arm:qemu-user
(($#)) || set -- arm64 armhf armv5te armv6 mipsel mips
for machine; do
    peer=openssl package=libssl-dev library=libcrypto
    case $machine in
        arm64) arch=arm64 triplet=aarch64-linux-gnu ;;
        armhf) arch=armhf triplet=arm-linux-gnueabihf ;;
        armv5te | armv6) arch=armel triplet=arm-linux-gnueabi ;;
        mips | mipsel) arch=mipsel triplet=mipsel-linux-gnu peer=libsodium package=libsodium-dev library=libsodium ;;
        *)
            echo "error: no model is called $machine" >&2
            exit 2
            ;;
    esac
    need_packages "$triplet-gcc:gcc-$triplet" "/usr/$triplet/include/stdio.h:libc6-dev-$arch-cross"
    if [[ $machine == "$arch" && $arch == arm* ]]; then
        need_packages llvm-mca-22:llvm-22
        ours=$(arm_build "$arch" sivcrypt-model)
    else
        ours=$(device_build "$machine" sivcrypt-model)
    fi
    root=$(arm_unpack "$arch" "$package")/usr
    # The linker warns about name lookups, which the peer never makes.
    "$triplet-gcc" -O2 -static -Wl,--no-warnings -o "$ours-peer" "crates/model/$peer.c" \
        -I "$root/include" -I "$root/include/$triplet" "$root/lib/$triplet/$library.a" -latomic
    echo "## $machine, against $peer $(sed -n 's/^Version: //p' "$root/lib/$triplet/pkgconfig/$library.pc")"
    python3 scripts/arm/model.py "$machine" "$ours" "$ours-peer"
done
