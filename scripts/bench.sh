#!/usr/bin/env bash
# Gets the peers, and runs the benchmark on the release binary. Arguments name the parts to run.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/cross/packages.sh

AGE_VERSION=v1.3.2
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")

need_packages openssl time cc:gcc
# The newest age is the fairest peer. Without Go, the system's will do, and the report names it.
if [[ ! -x $target/peers/age ]]; then
    { type -P go >/dev/null && GOBIN=$target/peers go install "filippo.io/age/cmd/...@$AGE_VERSION"; } ||
        need_packages age
fi
cargo build --release --locked --package sivcrypt-bench
PATH=$target/release:$target/peers:$PATH sivcrypt-bench "$@"
