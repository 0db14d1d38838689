# shellcheck shell=bash
# Runs lists of steps side by side. Source this from bash, under `set -e`.
#
#   run_lanes FUNCTION...   runs each function as a lane; the first failure ends them all
#   step COMMAND...         runs a command, and then prints its output in one piece, and its time
#   after LANE              waits until another lane has passed

_lanes=$(mktemp -d)
_running=()
trap '_end_lanes; rm -rf "$_lanes"' EXIT

_end_lanes() {
    local lane
    for lane in "${_running[@]}"; do
        kill -- "-$lane" 2>/dev/null || true
    done
}

step() {
    local log=$_lanes/$BASHPID status name=$* TIMEFORMAT='%0R %0U %0S' wall user system verdict=passed
    ((${#name} <= 70)) || name="${name:0:67}..."
    echo "=== [${SECONDS}s] started: $name"
    # Not tested with `||`, which would turn off `set -e` inside a function.
    set +e
    { time { (set -e && "$@") </dev/null &>"$log"; }; } 2>"$log.time"
    status=$?
    set -e
    read -r wall user system <"$log.time"
    ((status == 0)) || verdict=FAILED
    printf '%5d s, %5d s of CPU  %s\n' "$wall" $((user + system)) "$name" >>"$_lanes/times"
    echo "=== [${SECONDS}s] $verdict in $wall s: $name" >>"$log"
    flock "$_lanes" cat "$log"
    return $status
}

after() {
    until [[ -e $_lanes/$1.passed ]]; do sleep 1; done
}

run_lanes() {
    local lane status=0
    # Each lane gets a process group, so that all its programs can be ended.
    set -m
    for lane; do
        (
            "$lane"
            touch "$_lanes/$lane.passed"
        ) &
        _running+=($!)
    done
    set +m
    for lane; do
        wait -n || { status=$? && break; }
    done
    cat "$_lanes/times"
    for lane; do
        [[ -e $_lanes/$lane.passed ]] || { echo "=== [${SECONDS}s] FAILED" && return $((status ? status : 1)); }
    done
    echo "=== [${SECONDS}s] passed"
}
