# shellcheck shell=bash
# What the model and the constant-time check need for Arm Linux. Source this from bash.
# ARCH is Debian's name, such as arm64.
#
#   arm_build ARCH PACKAGE [ARGS...]   builds a program of this workspace, and prints its path
#   arm_unpack ARCH PACKAGE...         unpacks Debian's packages into a cache, and prints its path

# shellcheck source=scripts/cross/toolchain.sh
source "$(dirname "${BASH_SOURCE[0]}")/../cross/toolchain.sh"

# Static, so that neither QEMU nor Valgrind needs the target's loader.
arm_build() {
    local target=armv7-unknown-linux-gnueabihf
    [[ $1 == armhf ]] || target=aarch64-unknown-linux-gnu
    cross_cargo $target rustc --quiet --locked --release --package "${@:2}" -- -C target-feature=+crt-static &&
        cross_binary $target "$2"
}

# apt works on lists of its own here, so this needs no privileges and installs nothing.
arm_unpack() (
    cache=${XDG_CACHE_HOME:-$HOME/.cache}/sivcrypt/debian
    root=$cache/$1-$2
    if [[ ! -d $root ]]; then
        mkdir -p "$cache/lists-$1/partial" && work=$(mktemp -d -p "$cache") && cd "$work" || return
        trap 'rm -rf "$work"' EXIT
        apt=(apt-get -qq -o "Dir::State::lists=$cache/lists-$1" -o Dir::State::status=/dev/null
            -o "Dir::Cache=$work" -o "APT::Architecture=$1" -o "APT::Architectures=$1"
            -o Acquire::Languages=none -o "APT::Sandbox::User=$(id -un)")
        # One unreachable source fails the update, yet the others may have what we need.
        "${apt[@]}" update >&2 || true
        "${apt[@]}" download "${@:2}" >&2 || return
        for package in *.deb; do
            dpkg --extract "$package" root || return
        done
        mv root "$root" || return
    fi
    echo "$root"
)
