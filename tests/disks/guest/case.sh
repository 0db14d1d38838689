# shellcheck shell=bash
# Runs one case in an empty folder of its file system. The first command that fails ends it.
# Usage: case.sh FILE FUNCTION FILE_SYSTEM
set -Eeuo pipefail
trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: status $?: $BASH_COMMAND" >&2' ERR
source /disks/guest/file_systems.sh
source /disks/guest/checks.sh

run_on() { :; }
# shellcheck source=/dev/null
source "$1"
attach "$3"
"$2"
