#!/usr/bin/env bash
# Installs a binary under a prefix, with the manual pages and completions that it generates.
# Usage: install.sh SIVCRYPT PREFIX [EMULATOR...]
set -euo pipefail
umask 022

run=("${@:3}" "$1") share=$2/share
mkdir -p "$2/bin" "$share"/{bash-completion/completions,zsh/site-functions,fish/vendor_completions.d}
install -m 755 "$1" "$2/bin/sivcrypt"
"${run[@]}" manpages "$share/man/man1"
"${run[@]}" completions bash >"$share/bash-completion/completions/sivcrypt"
"${run[@]}" completions zsh >"$share/zsh/site-functions/_sivcrypt"
"${run[@]}" completions fish >"$share/fish/vendor_completions.d/sivcrypt.fish"
