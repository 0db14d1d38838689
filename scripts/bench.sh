#!/usr/bin/env bash
# Gets the peers, and runs the benchmark on the release binary. Arguments name the parts to run.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/cross/packages.sh

AGE_VERSION=v1.3.2
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")

need_packages openssl time cc:gcc par2 zstd
# The newest age is the fairest peer. Without Go, the system's will do, and the report names it.
if [[ ! -x $target/peers/age ]]; then
    { type -P go >/dev/null && GOBIN=$target/peers go install "filippo.io/age/cmd/...@$AGE_VERSION"; } ||
        need_packages age
fi
# ISA-L has GFNI from 2.31 on, which Debian 12 lacks. The report names the version here too.
export ISA_L=$target/peers/isa-l/lib/libisal.so.2
if [[ ! -e $ISA_L ]]; then
    { type -P micromamba >/dev/null && micromamba create -qy -p "$target/peers/isa-l" -c conda-forge 'isa-l>=2.31'; } ||
        { unset ISA_L && need_packages /usr/share/doc/libisal2:libisal2; }
fi
# The newest restic is on conda-forge too.
if [[ ! -x $target/peers/restic/bin/restic ]]; then
    { type -P micromamba >/dev/null && micromamba create -q -y -p "$target/peers/restic" --override-channels -c conda-forge restic; } ||
        need_packages restic
fi
if (($# == 0)) || [[ " $* " == *' python '* || $* == --smoke ]]; then
    tools=$(scripts/python-tools.sh)
    export PYTHONPATH=$target/peers/python PATH=$tools:$PATH
    pip install --quiet --disable-pip-version-check --upgrade --target "$PYTHONPATH" crates/python/
fi
cargo build --release --locked --package sivcrypt-bench
PATH=$target/release:$target/peers:$target/peers/restic/bin:$PATH sivcrypt-bench "$@"
