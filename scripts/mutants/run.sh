#!/usr/bin/env bash
# Has cargo-mutants break the code that safety rests on, and fails unless a test notices each change
# or harmless.txt says why none can. It checks what is committed, in a clone for each core.
#
#   scripts/mutants/run.sh [container] [container-again] [archives] [archives-again]    by default all
#
# A step runs the quick tests. Its `-again` runs the slow ones too, on the survivors that are not listed.
set -euo pipefail
cd "$(dirname "$0")/../.."
cargo mutants --version &>/dev/null || cargo install cargo-mutants --locked

derives_keys=(keys/{derivation,file_key,keyring}.rs base/secret.rs credential/{argon2,kek,kem,seed}.rs)
verifies=(keys/signature.rs stream/{segment,log/run}.rs parallel/signature.rs api/{claims,unlocked}.rs)
releases=(stream/{release,log/held,log/scanner}.rs parallel/open.rs api/reader.rs frames/reader.rs io/{held,ledger}.rs)
container=("${derives_keys[@]}" "${verifies[@]}" "${releases[@]}")
applies_patches=(archive/src/{patch/{content,rebuild},tar/step,unpack/patched}.rs)
prunes=(archive/src/merge.rs ops/src/{nights/retention,verbs/prune}.rs)
archives=("${applies_patches[@]}" "${prunes[@]}")

work=$(realpath -m "${CARGO_TARGET_DIR:-target}/mutants") cores=$(nproc)
mkdir -p "$work"
ln -sfn "$(realpath ../shared)" "$work/shared"
unset CARGO_TARGET_DIR
# A small change then rebuilds little.
export CARGO_INCREMENTAL=1 CARGO_PROFILE_DEV_{DEBUG=false,LTO=off,CODEGEN_UNITS=4096} RUST_BACKTRACE=0
[[ ! -w /dev/shm ]] || export TMPDIR=/dev/shm
# A loop that never ends must not take all memory.
ulimit -d $((4 << 20))
# For --fail-fast, which halves the time.
export RUSTC_BOOTSTRAP=1

# run_shard CORE FOLDER: takes `chosen`, `packages`, `targets`, `filters` and `seconds`.
run_shard() {
    git init --quiet "$work/clone-$1"
    git -C "$work/clone-$1" fetch --quiet "$PWD" HEAD
    cd "$work/clone-$1"
    git checkout --quiet --force --detach FETCH_HEAD
    # Tests that fail anyway would seem to catch everything. cargo-mutants would try the wrong package.
    cargo test --quiet "${packages[@]/#/--package=}" "${targets[@]}" -- "${filters[@]}"
    mkdir -p "$2"
    # The tests detach what they start, so a mutant that spins would outlive them.
    host=$(rustc --print host-tuple | tr a-z- A-Z_)
    export "CARGO_TARGET_${host}_RUNNER=prlimit --cpu=$((seconds * cores))"
    # Status 2 means that some survived, and 3 that some hung.
    cargo mutants --in-place --workspace --output "$2" --no-shuffle --shard "$1/$cores" --sharding round-robin \
        --baseline skip --timeout "$seconds" "${chosen[@]}" "${packages[@]/#/--test-package=}" "${targets[@]/#/--cargo-arg=}" \
        -- -- "${filters[@]}" -Zunstable-options --fail-fast || [[ $? == [23] ]]
}

# Lines move, so the list has none.
listed() { grep '^crates/' scripts/mutants/harmless.txt | sort; }
without_lines() { sed 's/:[0-9:]* /: /' "$@" | sort; }

(($#)) || set -- container{,-again} archives{,-again}
for step; do
    case $step in
        container | container-again)
            chosen=("${container[@]/#/--file=crates/format/src/}") packages=(sivcrypt-tests) targets=(--test=format) seconds=20
            filters=(--skip={thousands_of_runs,after_a_cut_at_any,any_damaged_byte,any_changed_character,every_flipped_bit})
            [[ $step == container ]] || targets+=(--test={repair,wiping}) filters=(--skip=thousands_of_runs) seconds=60
            ;;
        archives | archives-again)
            chosen=("${archives[@]/#/--file=crates/}") packages=(sivcrypt) targets=(--test=commands) seconds=30
            filters=(kit::unpacking nights:: --skip={model,restic,writing})
            [[ $step == archives ]] || packages+=(sivcrypt-archive) targets+=(--lib --test=faults) filters=(kit::unpacking nights:: patch:: patched) seconds=90
            ;;
        *)
            echo "error: no step is called $step" >&2
            exit 2
            ;;
    esac
    survivors=$work/${step%-again}.survivors results=$work/results/$step shards=() settled=
    if [[ $step == *-again ]]; then
        unlisted=$(comm -13 <(listed) <(without_lines "$survivors"))
        [[ $unlisted ]] || continue
        while read -r mutant; do
            if grep -qxF "$(without_lines <<<"$mutant")" <<<"$unlisted"; then
                # The files stay, since --re lets each deletion of a field through.
                chosen+=("--re=^$(sed 's/[][\\.*+?(){}|^$]/\\&/g' <<<"$mutant")\$")
            else
                settled+=$mutant$'\n'
            fi
        done <"$survivors"
    fi
    rm -rf "$results"
    for ((core = 0; core < cores; core++)); do
        run_shard "$core" "$results/$core" &
        shards+=($!)
    done
    for shard in "${shards[@]}"; do wait "$shard"; done
    # A mutant that crashes the compiler would pass for one that does not compile.
    if grep -rl 'the compiler unexpectedly panicked' "$results"; then exit 1; fi
    printf %s "$settled" | sort -V - "$results"/*/mutants.out/missed.txt >"$survivors"
    for outcome in caught timeout unviable missed; do
        echo "$step: $(cat "$results"/*/mutants.out/$outcome.txt | wc -l) $outcome"
    done
done
diff <(listed) <(without_lines "$work"/*.survivors)
echo 'each survivor is known to be harmless'
