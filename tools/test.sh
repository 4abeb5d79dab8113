#!/usr/bin/env bash
# Usage: tools/test.sh [--wide] [ctest arguments]
# Installs what is missing, builds everything and runs the tests: on PoCL, or on CLGEMM_DEVICE.
# --wide adds other people's tests: CLBlast's, pygpu's and Intel's runtime for the drop-ins, and
# Netlib's, NumPy's, ScaLAPACK's and hpcc for the host BLAS. It also installs the Python package.
#
#   CLGEMM_INTEL_RUNTIME  the conda environment for that runtime (default: in your cache folder)
set -euo pipefail
# shellcheck source-path=SCRIPTDIR source=setup.sh
source "$(dirname -- "$(readlink -f -- "$0")")/setup.sh"

install_intel_runtime() {
  [[ ! -e $CLGEMM_INTEL_RUNTIME ]] || return 0
  have micromamba || die "micromamba is not installed"
  say "installing Intel's CPU runtime in $CLGEMM_INTEL_RUNTIME"
  micromamba create --yes --quiet --prefix "$CLGEMM_INTEL_RUNTIME" --override-channels \
    --channel conda-forge intel-opencl-rt </dev/null >&2
}

outside_packages=(libclblast-dev clblast-tests libblas-test)
if [[ ${1:-} == --wide ]]; then
  set -- --build-config wide "${@:2}"
  outside_packages+=(python3-pygpu python3-pytest python3-scipy python3-numpy openmpi-bin
    scalapack-mpi-test hpcc)
  cache=${XDG_CACHE_HOME:-$HOME/.cache}
  export CLGEMM_INTEL_RUNTIME=${CLGEMM_INTEL_RUNTIME:-$cache/clgemm-tests/intel-opencl-rt}
  (install_intel_runtime) || say "Intel's CPU runtime cannot be had, so its test will be skipped"
fi

install_packages "${test_packages[@]}" "${peer_packages[@]}" oclgrind dpkg-dev file git
(install_packages "${outside_packages[@]}") || say "the tests that need those will be skipped"
build_all

export CLGEMM_DEVICE=${CLGEMM_DEVICE:-pocl}
exec ctest --test-dir "$build_dir" --parallel "$job_count" --output-on-failure --no-tests=error "$@"
