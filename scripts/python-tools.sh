#!/usr/bin/env bash
# Installs the Python packages that the checks use, once, and prints the folder with their programs.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/cross/packages.sh

packages=(blake3 'cryptography>=45' 'mypy~=2.5.0' 'ruff~=0.17.8' pytest s3fs pandas distributed)
python_install "$(realpath -m "${CARGO_TARGET_DIR:-target}/python")" "${packages[@]}"
