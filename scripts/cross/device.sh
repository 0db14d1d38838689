# shellcheck shell=bash
# Builds static musl programs with Zig as the C compiler and linker. Source this from bash.
#
#   device_tools                        fetches all that is needed, and prints the folder with Zig
#   device_build NAME PACKAGE [ARGS...] builds a program of this workspace, and prints its path
#   device_emulator NAME                prints the command that runs it
#   device_test NAME [ARGS...]          runs `cargo test` there

# shellcheck source=scripts/cross/toolchain.sh
source "$(dirname "${BASH_SOURCE[0]}")/toolchain.sh"

# For each name: Rust's target, the profile, and the oldest CPU that QEMU has for it.
declare -gA DEVICES=(
    [mips]='mips-unknown-linux-musl device qemu-mips -cpu 24Kc'
    [mipsel]='mipsel-unknown-linux-musl device qemu-mipsel -cpu 24Kc'
    [armv5te]='armv5te-unknown-linux-musleabi device qemu-arm -cpu arm926'
    [armv6]='arm-unknown-linux-musleabihf device qemu-arm -cpu arm1176'
    [armv7]='armv7-unknown-linux-musleabihf device qemu-arm -cpu cortex-a9'
    [aarch64]='aarch64-unknown-linux-musl release qemu-aarch64 -cpu cortex-a53'
    [riscv64]='riscv64gc-unknown-linux-musl release qemu-riscv64'
    [x86]='i686-unknown-linux-musl device qemu-i386'
    [x86-64]='x86_64-unknown-linux-musl release qemu-x86_64 -cpu Nehalem'
)
_DEVICE_TOOLS=(ziglang==0.15.2 cargo-zigbuild==0.24.1)

_device_known() {
    [[ -v DEVICES[$1] ]] || _cross_error "no target is called '$1'; there are: $(printf '%s\n' "${!DEVICES[@]}" | sort | xargs)"
}

_device_rust_source() {
    [[ -d $(rustc --print sysroot)/lib/rustlib/src/rust/library ]] || _cross_rustup component add rust-src
}

device_tools() {
    _cross_choose _device_rust_source >/dev/null &&
        python_install "${XDG_CACHE_HOME:-$HOME/.cache}/sivcrypt/zig" "${_DEVICE_TOOLS[@]}"
}

device_emulator() {
    local emulator
    _device_known "$1" || return
    read -r _ _ emulator <<<"${DEVICES[$1]}"
    need_packages "${emulator%% *}:qemu-user" && echo "$emulator"
}

# _device_cargo NAME PROFILE SUBCOMMAND [ARGS...]
_device_cargo() (
    _device_known "$1" && PATH=$(device_tools):$PATH || return
    read -r target _ <<<"${DEVICES[$1]}"
    folder=$(_device_folder) || return
    if [[ $(_cross_choose _device_rust_source) == conda ]]; then
        _cross_conda_use "conda-src-$_CROSS_CONDA_RUST" {rust,rust-src}"=$_CROSS_CONDA_RUST" || return
    fi

    flags=(-Ctarget-feature=+crt-static -Clink-self-contained=no)
    # No folder of the builder may reach the binary.
    flags+=("--remap-path-prefix="{"${CARGO_HOME:-$HOME/.cargo}=cargo","$(rustc --print sysroot)=rust","$folder=target"})
    standard=(-Zbuild-std=std,panic_unwind -Zbuild-std-features=panic-unwind)
    if [[ $2 == device ]]; then
        flags+=(-Cforce-unwind-tables=no -Zlocation-detail=none '--cfg=sha2_backend_soft="compact"')
        standard=(-Zbuild-std=std,panic_abort -Zbuild-std-features=optimize_for_size)
    fi
    [[ $1 != mips* ]] || flags+=(--cfg=mips_assembly)
    # Zig cannot compile BLAKE3's AVX-512 code for 32 bits.
    [[ $1 != x86 ]] || export CARGO_FEATURE_PURE=1
    # MIPS has no standard library to download, and building it takes an unstable option.
    RUSTC_BOOTSTRAP=1 CARGO_TARGET_DIR=$folder CARGO_ENCODED_RUSTFLAGS=$(IFS=$'\x1f' && echo "${flags[*]}") \
        cargo-zigbuild "$3" --quiet --locked --target "$target" --profile "$2" "${standard[@]}" "${@:4}"
)

# One of its own, so that these run beside other builds.
_device_folder() {
    echo "$(_cross_target_dir)/devices"
}

device_build() {
    local target profile
    _device_known "$1" && read -r target profile _ <<<"${DEVICES[$1]}" || return
    _device_cargo "$1" "$profile" zigbuild --package "${@:2}" >&2 && echo "$(_device_folder)/$target/$profile/$2"
}

device_test() {
    local emulator
    emulator=$(device_emulator "$1") || return
    _device_cargo "$1" dev test --config "target.'cfg(target_env = \"musl\")'.runner='$emulator'" "${@:2}"
}
