# shellcheck shell=bash
# Runs cargo for other targets and Rust versions on an x86-64 Linux host. Source this from bash.
#
#   cross_cargo TARGET SUBCOMMAND [ARGS...]   cargo, with linker, C compiler and emulator set
#   cross_binary TARGET NAME                  prints the path of a release binary
#   cross_emulator TARGET                     prints the command that runs the target's binaries
#   cross_fetch VERSION                       gets that Rust version from rustup, ahead of time
#   msrv_cargo VERSION SUBCOMMAND [ARGS...]   cargo of exactly that Rust version (1.89 is 1.89.0)
#
#   aarch64-unknown-linux-gnu, armv7-unknown-linux-gnueabihf   build, test, run
#   x86_64-pc-windows-gnu                                      build
#   aarch64-apple-darwin                                       check, clippy
#   thumbv7em-none-eabi                                        build of a no_std, no-alloc library
#
# Rust comes from rustup or, where rustup cannot download it, from conda-forge through micromamba.
# Set SIVCRYPT_TOOLCHAIN to "rustup" or "conda" to allow only that one.

# shellcheck source=scripts/cross/packages.sh
source "$(dirname "${BASH_SOURCE[0]}")/packages.sh"

# conda-forge has the standard libraries for Arm Linux and macOS at this version.
_CROSS_CONDA_RUST=1.94.0
_CROSS_TARGETS=(aarch64-unknown-linux-gnu armv7-unknown-linux-gnueabihf aarch64-apple-darwin
    x86_64-pc-windows-gnu thumbv7em-none-eabi)

_cross_error() {
    echo "error: $*" >&2
    return 1
}

_cross_known() {
    [[ " ${_CROSS_TARGETS[*]} " == *" $1 "* ]] || _cross_error "unsupported target '$1'"
}

_cross_full_version() {
    if [[ $1 == *.*.* ]]; then echo "$1"; else echo "$1.0"; fi
}

# Prints Debian's triplet, Debian's architecture and QEMU's command. Fails if the target cannot run.
_cross_linux() {
    case $1 in
        aarch64-unknown-linux-gnu) echo aarch64-linux-gnu arm64 qemu-aarch64 ;;
        armv7-unknown-linux-gnueabihf) echo arm-linux-gnueabihf armhf qemu-arm ;;
        *) return 1 ;;
    esac
}

_cross_target_dir() {
    local manifest
    if [[ -n ${CARGO_TARGET_DIR:-} ]]; then
        realpath -m "$CARGO_TARGET_DIR"
    else
        manifest=$(cargo locate-project --workspace --message-format plain) || return
        echo "${manifest%/*}/target"
    fi
}

# Prints "rustup" if the function in the arguments gets what is needed from it, and otherwise "conda".
_cross_choose() {
    case ${SIVCRYPT_TOOLCHAIN:-} in
        conda) echo conda ;;
        rustup) "$@" >&2 && echo rustup ;;
        '') if type -P rustup >/dev/null && "$@" >&2; then echo rustup; else echo conda; fi ;;
        *) _cross_error "SIVCRYPT_TOOLCHAIN must be rustup or conda" ;;
    esac
}

# Without retries, so that an offline host soon reaches the fallback.
_cross_rustup() {
    RUSTUP_MAX_RETRIES=0 rustup "$@"
}

_cross_rustup_target() {
    [[ -d $(rustc --print target-libdir --target "$1") ]] || _cross_rustup target add "$1"
}

_cross_rustup_version() {
    RUSTUP_AUTO_INSTALL=0 rustup run "$1" cargo --version &>/dev/null ||
        _cross_rustup toolchain install "$1" --profile minimal --no-self-update
}

# conda_install NAME SPECS...: installs the packages once and prints their prefix.
conda_install() (
    prefix=${XDG_CACHE_HOME:-$HOME/.cache}/sivcrypt/$1
    shift
    mkdir -p "${prefix%/*}" || return
    # Parallel jobs share the prefix. The stamp comes last, so an interrupted install is redone.
    exec 9>"$prefix.lock" && flock 9 || return
    if [[ $(cat "$prefix/.installed" 2>/dev/null) != "$*" ]]; then
        type -P micromamba >/dev/null ||
            _cross_error "this needs micromamba, for: $*" || return
        echo "installing from conda-forge: $*" >&2
        rm -rf "$prefix"
        micromamba create -q -y -p "$prefix" --override-channels -c conda-forge "$@" >&2 || return
        echo "$*" >"$prefix/.installed" || return
    fi
    echo "$prefix"
)

# _cross_conda_use NAME SPECS...: points the calling subshell at that toolchain.
_cross_conda_use() {
    local prefix dir host
    dir=$(_cross_target_dir) && prefix=$(conda_install "$@") || return
    export PATH=$prefix/bin:$PATH RUSTC=$prefix/bin/rustc RUSTDOC=$prefix/bin/rustdoc
    export CARGO_TARGET_DIR=$dir/$1
    # conda's rustc defaults to conda's linker and old libc, but build scripts compile C with cc.
    host=$("$RUSTC" --print host-tuple) || return
    host=${host//-/_}
    export "CARGO_TARGET_${host^^}_LINKER=cc"
}

# Where rustup cannot download, its first use falls back on conda-forge.
cross_fetch() {
    _cross_choose _cross_rustup_version "$(_cross_full_version "$1")"
}

cross_emulator() {
    local linux triplet arch qemu
    linux=$(_cross_linux "${1:-}") || _cross_error "no emulator for target '${1:-}'" || return
    read -r triplet arch qemu <<<"$linux"
    need_packages "$qemu:qemu-user" "/usr/$triplet/lib/libc.so.6:libc6-$arch-cross" || return
    echo "$qemu -L /usr/$triplet"
}

cross_binary() {
    local source dir
    (($# == 2)) || _cross_error "usage: cross_binary TARGET NAME" || return
    _cross_known "$1" && source=$(_cross_choose _cross_rustup_target "$1") || return
    dir=$(_cross_target_dir) || return
    [[ $source == rustup ]] || dir+=/conda-cross-$_CROSS_CONDA_RUST
    echo "$dir/$1/release/$2"
}

# The body is a subshell, so that one target's environment never reaches the next.
cross_cargo() (
    (($# >= 2)) || _cross_error "usage: cross_cargo TARGET SUBCOMMAND [ARGS...]" || return
    target=$1 subcommand=$2 key=${1//-/_}
    shift 2
    _cross_known "$target" || return

    if linux=$(_cross_linux "$target"); then
        read -r triplet arch qemu <<<"$linux"
        need_packages "$qemu:qemu-user" "$triplet-gcc:gcc-$triplet" \
            "/usr/$triplet/include/stdio.h:libc6-dev-$arch-cross" || return
        export "CARGO_TARGET_${key^^}_LINKER=$triplet-gcc" "CARGO_TARGET_${key^^}_RUNNER=$qemu"
        export "CC_$key=$triplet-gcc" "AR_$key=$triplet-ar" "QEMU_LD_PREFIX=/usr/$triplet"
    elif [[ $target == *-windows-gnu ]]; then
        # Cargo and the build scripts know its name.
        need_packages x86_64-w64-mingw32-gcc:gcc-mingw-w64-x86-64-win32 || return
    elif [[ $target != thumb* ]]; then
        # There is no C compiler for this target. This tells blake3's build script not to use one,
        # and has cargo skip zstd's.
        export CARGO_FEATURE_PURE=1
        set -- --config "target.$target.zstd.rustc-link-lib=[]" "$@"
    fi

    source=$(_cross_choose _cross_rustup_target "$target") || return
    if [[ $source == conda ]]; then
        v=$_CROSS_CONDA_RUST
        _cross_conda_use "conda-cross-$v" "rust=$v" "rust-src=$v" \
            "rust-std-"{aarch64-unknown-linux-gnu,aarch64-apple-darwin}"=$v" || return
        # conda-forge has no standard library for these, so cargo builds it from source.
        case $target in
            armv7-* | *-windows-gnu) export RUSTC_BOOTSTRAP=1 CARGO_UNSTABLE_BUILD_STD=std ;;
            thumb*) export RUSTC_BOOTSTRAP=1 CARGO_UNSTABLE_BUILD_STD=core ;;
        esac
    fi
    cargo "$subcommand" --target "$target" "$@"
)

msrv_cargo() (
    [[ $# -ge 2 && $1 =~ ^[0-9]+\.[0-9]+(\.[0-9]+)?$ ]] ||
        _cross_error "usage: msrv_cargo VERSION SUBCOMMAND [ARGS...]" || return
    version=$(_cross_full_version "$1")
    shift

    source=$(_cross_choose _cross_rustup_version "$version") || return
    if [[ $source == conda ]]; then
        _cross_conda_use "conda-$version" "rust==$version" && cargo "$@"
    else
        dir=$(_cross_target_dir) || return
        CARGO_TARGET_DIR=$dir/rust-$version rustup run "$version" cargo "$@"
    fi
)
