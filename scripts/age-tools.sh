#!/usr/bin/env bash
# Builds age's programs with Go, once, and prints their folder. The tests use its batchpass plugin.
set -euo pipefail
cd "$(dirname "$0")/.."

folder=$(realpath -m "${CARGO_TARGET_DIR:-target}/peers")
[[ -x $folder/age-plugin-batchpass ]] || GOBIN=$folder go install filippo.io/age/cmd/...@v1.3.2 >&2
echo "$folder"
