#!/usr/bin/env bash
# Builds for Windows with MinGW, lints that build, and runs its tests under Wine.
# The argument is a Linux build of sivcrypt, with which the Windows one must agree.
set -euo pipefail
native=$(realpath "${1:?usage: windows.sh NATIVE_SIVCRYPT}")
cd "$(dirname "$0")/../.."
source scripts/cross/toolchain.sh
# Without the preloader, about one start in 5,000 fails: the heap lands on an address that Wine needs.
need_packages wine /usr/lib/wine/wine64-preloader:wine64-preloader

# Compiling with clippy spares a second pass. Wine reads all of a program at each start, hence `strip`.
built=$(RUSTC_WORKSPACE_WRAPPER=clippy-driver CLIPPY_ARGS=-Dwarnings \
    cross_cargo x86_64-pc-windows-gnu test --locked --no-run --message-format json-render-diagnostics \
    -p sivcrypt -p sivcrypt-archive --no-default-features --features bench,manual,plugins,prune,ssh-decryption \
    --lib --test commands \
    --config profile.dev.opt-level=0 --config profile.dev.package.sivcrypt-core.opt-level=1 \
    --config profile.dev.package.sivcrypt.strip=true |
    grep -o '"executable":"[^"]*"' | cut -d '"' -f 4)
windows=(wine "$(grep '/sivcrypt.exe$' <<<"$built")")

work=$(realpath "$(mktemp -d -p "${CARGO_TARGET_DIR:-target}")")
# The overrides keep Wine from fetching .NET and a browser, and from adding to the desktop's menus.
export WINEPREFIX=$work/wine WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe= LC_ALL=C.UTF-8
unset DISPLAY WAYLAND_DISPLAY
trap 'wineserver --kill && wineserver --wait; rm -rf "$work"' EXIT
mkdir "$WINEPREFIX"
# One server stays for all runs. Its services would keep our own output open.
{ wineserver --persistent && wineboot --init; } </dev/null &>"$work/boot.log" || { cat "$work/boot.log" >&2 && exit 1; }
x86_64-w64-mingw32-gcc -shared -Wall -Werror scripts/cross/bcryptprimitives.c \
    -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"

# cross FOLDER WRITER READER: the last two are names of commands' arrays.
cross() (
    declare -n writer=$2 reader=$3
    mkdir -p "$1/tree/été" && cd "$1"
    head -c 3000000 /dev/urandom >tree/été/plain
    ln tree/été/plain tree/link
    touch -d '2001-02-03 04:05:06.7' tree/link
    "${writer[@]}" keygen -o key
    "${writer[@]}" encrypt -k key -z --parity tree/link -o file.siv
    "${reader[@]}" decrypt -k key -c file.siv | cmp - tree/link
    # Wine cannot describe a file that a Linux shell has opened, so this takes a pipe.
    "${writer[@]}" encrypt -k key < <(cat tree/link) | "${reader[@]}" decrypt -k key | cmp - tree/link
    echo one | "${writer[@]}" encrypt -k key --log -o log.siv
    echo two | "${reader[@]}" encrypt -k key --log -o log.siv
    [[ $("${writer[@]}" decrypt -k key -c log.siv) == $'one\ntwo' ]]
    "${writer[@]}" pack -k key tree -o tree.siv
    "${reader[@]}" unpack -k key tree.siv -C out
    diff -r tree out/tree
    [[ $(stat -c '%h %y' out/tree/link) == "$(stat -c '%h %y' tree/link)" ]]
)

echo '== Windows, under Wine'
# shellcheck disable=SC2034 # Used through its name.
linux=("$native")
cross "$work/there" linux windows
cross "$work/back" windows linux
"${windows[@]}" verify -i fixtures/v1/x-wing.txt fixtures/v1/*-x-wing-*.siv
for tests in sivcrypt_archive commands; do
    # Not --quiet, which would hide why a test is ignored.
    wine "$(grep "/deps/$tests-" <<<"$built")" </dev/null | grep -v '\.\.\. ok$'
done
