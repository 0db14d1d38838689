#!/usr/bin/env bash
# Compares the Arm kernels with OpenSSL's in a model of the cores. docs/platforms.md has the method.
#
#   scripts/arm/model.sh [arm64] [armhf]    by default both
set -euo pipefail
shopt -s inherit_errexit
cd "$(dirname "$0")/../.."
source scripts/arm/tools.sh

need_packages python3 llvm-mca-22:llvm-22
(($#)) || set -- arm64 armhf
for arch; do
    case $arch in
        arm64) triplet=aarch64-linux-gnu ;;
        armhf) triplet=arm-linux-gnueabihf ;;
        *)
            echo "usage: $0 [arm64] [armhf]" >&2
            exit 2
            ;;
    esac
    ours=$(arm_build "$arch" sivcrypt-model)
    openssl=$(arm_unpack "$arch" libssl-dev)
    peer=${ours%/*}/openssl-model
    # The linker warns about name lookups, which the peer never makes.
    "$triplet-gcc" -O2 -static -Wl,--no-warnings -o "$peer" crates/model/peer.c \
        -I "$openssl/usr/include" -I "$openssl/usr/include/$triplet" "$openssl/usr/lib/$triplet/libcrypto.a"
    echo "## $arch, against OpenSSL $(sed -n 's/^Version: //p' "$openssl/usr/lib/$triplet/pkgconfig/libcrypto.pc")"
    python3 scripts/arm/model.py "$arch" "$ours" "$peer"
done
