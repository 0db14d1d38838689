#!/usr/bin/env bash
# Simulates the cores against the Rust schemes, and synthesizes them. An argument picks one of the two.
set -euo pipefail
cd "$(dirname "$0")/../../../.."
source scripts/cross/packages.sh

simulate() {
    need_packages iverilog
    "${CARGO:-cargo}" test --locked --test research hardware:: -- --ignored --nocapture
}

synthesize() {
    need_packages yosys
    cd crates/research/hardware
    local cores core counts=
    cores=$(sed -n 's/.*(\* keep \*) \(\w*\).*/\1/p' check/cores.v)
    for core in $cores; do
        counts+="tee -o /dev/stdout log core $core; tee -o /dev/stdout stat -top $core; "
    done
    yosys -V
    # Of each report, only the last section adds up the whole hierarchy.
    yosys -q -p "script check/synthesize.ys; $counts" | awk '
        $1 == "core" { cores[++count] = $2; total = 0 }
        /=== design hierarchy ===/ { total = 1 }
        total && $1 ~ /^(LUT[1-6]|INV)$/ { luts[count] += $2 }
        total && $1 ~ /^FD[A-Z]+$/ { flip_flops[count] += $2 }
        END {
            for (i = 1; i <= count; i++) {
                printf "%-20s %6d LUTs %6d flip-flops\n", cores[i], luts[i], flip_flops[i]
                if (!luts[i] || !flip_flops[i]) exit 1
            }
            exit !count
        }'
}

case ${1-} in
    simulate | synthesize) "$1" ;;
    '') simulate; synthesize ;;
    *) echo "usage: $0 [simulate | synthesize]" >&2; exit 2 ;;
esac
