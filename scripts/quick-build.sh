# shellcheck shell=bash
# quick_build PACKAGE...: sets `quick` to cargo's options for a release build that reuses the
# dependencies' builds, and does not optimise these packages. Source this from bash.
quick_build() {
    local package
    quick=()
    for package; do
        quick+=(--config "profile.release.package.$package.opt-level=0")
    done
    # Unoptimised kernels have huge stack frames.
    quick+=(--config profile.release.package.sivcrypt-core.opt-level=1)
}
