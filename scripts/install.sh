#!/usr/bin/env bash
# Installs a binary under a prefix, with the manual pages and completions that it generates.
# Usage: install.sh SIVCRYPT PREFIX
set -euo pipefail
umask 022

binary=$1 share=$2/share
mkdir -p "$2/bin" "$share"/{bash-completion/completions,zsh/site-functions,fish/vendor_completions.d}
install -m 755 "$binary" "$2/bin/sivcrypt"
"$binary" manpages "$share/man/man1"
"$binary" completions bash >"$share/bash-completion/completions/sivcrypt"
"$binary" completions zsh >"$share/zsh/site-functions/_sivcrypt"
"$binary" completions fish >"$share/fish/vendor_completions.d/sivcrypt.fish"
