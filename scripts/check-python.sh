#!/usr/bin/env bash
# Installs the Python package from a git URL and from a wheel, has each do the main job outside the
# checkout, and runs the tests on the second. It checks what is committed.
# Usage: check-python.sh SIVCRYPT [PYTEST_ARGUMENT...]
set -euo pipefail
PATH=$(dirname "$(realpath "$1")"):$PATH
shift
cd "$(dirname "$0")/.."
root=$PWD tools=$(scripts/python-tools.sh)
source scripts/cross/toolchain.sh
source scripts/quick-build.sh
# Without the server, its tests count as skipped, and in CI they fail.
if server=$(conda_install minio minio-server); then PATH=$PATH:$server/bin; fi

export CARGO_TARGET_DIR
CARGO_TARGET_DIR=$(realpath -m "${CARGO_TARGET_DIR:-target}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# install_and_try FOLDER SOURCE
install_and_try() {
    "$tools/pip" install --quiet --disable-pip-version-check --cache-dir cache --target "$1" "$2"
    sivcrypt keygen -o "$1.key"
    PYTHONPATH=$1 "$tools/python" - "$root/README.md" "$1" <<'END'
import sys, sivcrypt
plain, name = sys.argv[1:]
sivcrypt.encrypt(plain, f"{name}.siv", key_file=f"{name}.key")
with sivcrypt.open(f"{name}.siv", key_file=f"{name}.key") as file:
    assert file.read() == open(plain, "rb").read()
END
    sivcrypt decrypt -k "$1.key" -c "$1.siv" | cmp - "$root/README.md"
}

quick_build sivcrypt-{archive,format,fs,ops,python} pyo3{,-ffi}
url="git+file://$root@$(git -C "$root" rev-parse HEAD)#subdirectory=crates/python"
MATURIN_PEP517_ARGS=${quick[*]@Q} install_and_try cloned "$url"
# pip keeps a wheel that it built from a named commit.
install_and_try wheel "$(find cache -name 'sivcrypt-*-abi3-*.whl')"

export PYTHONPATH=$work/wheel
"$tools/python" -m mypy.stubtest --mypy-config-file "$root/crates/python/pyproject.toml" sivcrypt._native
"$tools/pytest" --quiet -p no:cacheprovider --basetemp "$work/tests" "$root/crates/python/tests" "$@"
