#!/usr/bin/env bash
# Builds a static Linux binary, packs it into dist/, and prints the paths. With all features there
# is a Debian package too. The same commit and Rust version give the same bytes.
# Usage: dist.sh [TARGET [FEATURES]]
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/cross/device.sh
umask 022

target=${1:-$(uname -m | tr _ -)} features=${2-default}
declare -A debian=([armv5te]=armel [armv6]=armhf [armv7]=armhf [aarch64]=arm64 [x86]=i386 [x86-64]=amd64)
need_packages readelf:binutils xz:xz-utils
built=$(device_build "$target" sivcrypt --no-default-features --features "$features")
read -r -a emulator <<<"$(device_emulator "$target")"
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

# The linker leaves tables that only a debugger reads. Outside rustc, this tool may not find its LLVM.
sysroot=$(rustc --print sysroot)
LD_LIBRARY_PATH=$sysroot/lib "$sysroot/lib/rustlib/$(rustc --print host-tuple)/bin/rust-objcopy" --strip-all "$built" "$stage/sivcrypt"
if readelf --program-headers --dynamic "$stage/sivcrypt" | grep -E 'INTERP|NEEDED'; then
    echo 'error: the binary is not static' >&2
    exit 1
fi

version=$("${emulator[@]}" "$stage/sivcrypt" --version | cut -d ' ' -f 2)
name=sivcrypt-$version-$target-linux
export SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || echo 0)}
mkdir -p dist

pack_archive() {
    cp LICENSE-APACHE LICENSE-MIT "$stage/$name"
    tar --create --directory "$stage" --owner 0 --group 0 --numeric-owner --sort name --mode u=rwX,go=rX \
        --mtime "@$SOURCE_DATE_EPOCH" "$name" | xz -T1 >"dist/$name.tar.xz"
    echo "dist/$name.tar.xz"
}

pack_debian() {
    local root=$stage/package docs=$stage/package/usr/share/doc/sivcrypt
    mkdir -p "$root/DEBIAN" "$docs"
    cp -R "$stage/$name"/{bin,share} "$root/usr"
    mv "$root"/usr/share/zsh/{site-functions,vendor-completions}
    gzip -9n "$root"/usr/share/man/man1/*
    cp -R README.md CHANGELOG.md docs format-spec "$docs"
    cat LICENSE-MIT LICENSE-APACHE >"$docs/copyright"
    cat >"$root/DEBIAN/control" <<END
Package: sivcrypt
Version: $version
Architecture: ${debian[$target]:-$target}
Maintainer: The sivcrypt project
Installed-Size: $(find "$root/usr" -type f -printf '%s\n' | awk '{ sum += $1 } END { print int(sum / 1024) }')
Section: utils
Priority: optional
Description: $(sed -n 's/^description = "\(.*\)"$/\1/p' cli/Cargo.toml)
END
    chmod -R u=rwX,go=rX "$root"
    find "$root" -exec touch -d "@$SOURCE_DATE_EPOCH" {} +
    dpkg-deb --root-owner-group -Zxz --threads-max=1 --build "$root" "dist/$name.deb" >/dev/null
    echo "dist/$name.deb"
}

if [[ $features == default ]]; then
    scripts/install.sh "$stage/sivcrypt" "$stage/$name" "${emulator[@]}"
    cp -R README.md CHANGELOG.md docs format-spec "$stage/$name"
    pack_archive
    ! type -P dpkg-deb >/dev/null || pack_debian
else
    name+=-lean${features:+-${features//[, ]/-}}
    install -D -m 755 "$stage/sivcrypt" "$stage/$name/bin/sivcrypt"
    pack_archive
fi
