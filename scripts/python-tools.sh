#!/usr/bin/env bash
# Installs the Python packages that the checks use, once, and prints the folder with their programs.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/cross/packages.sh

packages=(blake3 'cryptography>=45' 'mypy~=2.5.0' 'ruff~=0.17.8' pytest s3fs pandas distributed)
venv=$(realpath -m "${CARGO_TARGET_DIR:-target}/python")
mkdir -p "$venv"
exec 9>"$venv/lock"
flock 9
if [[ $(cat "$venv/installed" 2>/dev/null) != "${packages[*]}" ]]; then
    python3 -c 'import ensurepip' 2>/dev/null || need_packages /usr/share/doc/python3-venv:python3-venv
    python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet --no-compile --disable-pip-version-check "${packages[@]}" >&2
    echo "${packages[*]}" >"$venv/installed"
fi
echo "$venv/bin"
