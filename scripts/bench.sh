#!/usr/bin/env bash
# Gets the peers, and runs the benchmark on the release binary. Arguments name the parts to run.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/cross/toolchain.sh

target=$(realpath -m "${CARGO_TARGET_DIR:-target}")

need_packages openssl time cc:gcc par2 zstd sqlite3 rdiff borg:borgbackup faketime debugfs:e2fsprogs fincore:util-linux-extra
# The newest age is the fairest peer. Without Go, the system's will do, and the report names it.
scripts/age-tools.sh >/dev/null || need_packages age
# ISA-L has GFNI from 2.31 on, which Debian 12 lacks. The report names the version here too.
if prefix=$(conda_install isa-l 'isa-l>=2.31'); then
    export ISA_L=$prefix/lib/libisal.so.2
else
    need_packages /usr/share/doc/libisal2:libisal2
fi
# The newest restic is on conda-forge too.
if prefix=$(conda_install restic restic); then PATH=$prefix/bin:$PATH; else need_packages restic; fi
if (($# == 0)) || [[ " $* " == *' python '* || $1 == --* ]]; then
    tools=$(scripts/python-tools.sh)
    export PYTHONPATH=$target/peers/python PATH=$tools:$PATH
    pip install --quiet --disable-pip-version-check --upgrade --target "$PYTHONPATH" crates/python/
fi
cargo build --release --locked --manifest-path crates/bench/Cargo.toml --target-dir "$target"
PATH=$target/release:$target/peers:$PATH sivcrypt-bench "$@"
