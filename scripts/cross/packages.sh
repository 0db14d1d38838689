#!/usr/bin/env bash
# Installs missing Debian packages. Source it for need_packages, or run it with the same arguments:
#
#   need_packages zstd qemu-arm:qemu-user /usr/include/valgrind/memcheck.h:valgrind
#
# Each argument is PROBE:PACKAGE, or one name that is both. A probe containing a slash is a path
# that must exist; any other is a command. Nothing goes to stdout, so callers can capture theirs.

# Prints the package of each argument whose probe fails, once.
_missing_packages() {
    local spec probe
    for spec; do
        probe=${spec%:*}
        case $probe in
            */*) [[ -e $probe ]] ;;
            *) type -P "$probe" >/dev/null ;;
        esac || echo "${spec##*:}"
    done | sort -u
}

need_packages() {
    local missing log apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    missing=$(_missing_packages "$@")
    [[ -n $missing ]] || return 0
    missing=${missing//$'\n'/ }

    if ! type -P apt-get >/dev/null; then
        echo "error: install your system's equivalent of these Debian packages: $missing" >&2
        return 1
    fi
    if ((EUID != 0)); then
        # Ask for a password only where someone can type it.
        if type -P sudo >/dev/null && { sudo -n true 2>/dev/null || { [[ -t 2 ]] && sudo -v; }; }; then
            apt=(sudo "${apt[@]}")
        else
            echo "error: packages are missing; as root, run: apt-get install $missing" >&2
            return 1
        fi
    fi

    echo "installing $missing" >&2
    # One unreachable source fails the update, yet the others may have what we need.
    # shellcheck disable=SC2086 # Package names contain no spaces.
    if ! log=$(
        exec 2>&1 </dev/null
        "${apt[@]}" update || true
        "${apt[@]}" install -y --no-install-recommends $missing
    ); then
        printf '%s\nerror: could not install: %s\n' "$log" "$missing" >&2
        return 1
    fi

    missing=$(_missing_packages "$@")
    if [[ -n $missing ]]; then
        echo "error: installed, but the expected command or file is absent: ${missing//$'\n'/ }" >&2
        return 1
    fi
}

# python_install FOLDER PACKAGE...: installs them there once, and prints the folder with their programs.
python_install() (
    venv=$1
    shift
    mkdir -p "$venv" && exec 9>"$venv/lock" && flock 9 || return
    if [[ $(cat "$venv/installed" 2>/dev/null) != "$*" ]]; then
        python3 -c 'import ensurepip' 2>/dev/null || need_packages /usr/share/doc/python3-venv:python3-venv || return
        python3 -m venv "$venv" &&
            "$venv/bin/pip" install --quiet --no-compile --disable-pip-version-check "$@" >&2 || return
        echo "$*" >"$venv/installed"
    fi
    echo "$venv/bin"
)

if [[ ${BASH_SOURCE[0]} == "$0" ]]; then
    need_packages "$@"
fi
