#!/usr/bin/env bash
# Usage: tools/test.sh [--wide | --on RUNTIME | --sanitize address|thread] [ctest arguments]
# Installs what is missing, builds everything and runs the tests: on PoCL, or on CLGEMM_DEVICE.
#
#   --wide      adds longer sweeps, other people's tests, the builds of other projects and the GPU
#               vendors' compilers, and then runs on each other runtime
#   --on        runs the tests that use a device on one of the runtimes that on.sh knows
#   --sanitize  builds and runs them under sanitizers, in a folder of its own
set -euo pipefail
tools=$(dirname -- "$(readlink -f -- "$0")")
# shellcheck source-path=SCRIPTDIR source=setup.sh
source "$tools/setup.sh"

export CLGEMM_TEST_RUNTIMES=${CLGEMM_TEST_RUNTIMES:-${XDG_CACHE_HOME:-$HOME/.cache}/clgemm-tests}

# Usage: [conda_folder=NAME] install_from_conda PACKAGE[=VERSION] [micromamba's options]
install_from_conda() {
  local prefix=$CLGEMM_TEST_RUNTIMES/${conda_folder:-${1%%=*}}
  [[ ! -e $prefix ]] || return 0
  have micromamba || die "$1 comes from conda-forge, but micromamba is not installed"
  say "installing $1 in $CLGEMM_TEST_RUNTIMES"
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" \
    </dev/null >&2
}

install_runtime() {
  case $1 in
    pocl5) conda_folder=pocl5 install_from_conda pocl-cpu=5.0 ;;
    pocl7) install_from_conda pocl-cpu ;;
    intel) install_from_conda intel-opencl-rt ;;
  esac
}

# Usage: unpack_from_sid FOLDER PACKAGE...
# Puts packages of Debian unstable, and all that they need, in a folder. The system is left alone.
unpack_from_sid() {
  local folder=$CLGEMM_TEST_RUNTIMES/$1 mirror package
  local state=$folder.part
  [[ ! -e $folder ]] || return 0
  # shellcheck disable=SC2016
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
  [[ -n $mirror ]] || die "$1 comes from Debian, but apt knows no mirror of it"
  say "unpacking $1 in $CLGEMM_TEST_RUNTIMES"
  rm -rf "$state" && mkdir -p "$state"/{lists,archives}/partial && touch "$state/status"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror sid main" \
    >"$state/sources.list"
  local apt=(apt-get -qq -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$state/lists" -o "Dir::State::Status=$state/status" -o "Dir::Cache=$state"
    -o "APT::Sandbox::User=$(id -un)")
  { "${apt[@]}" update && "${apt[@]}" install --download-only --no-install-recommends "${@:2}"; } \
    </dev/null >&2 || die "apt could not fetch ${*:2}"
  for package in "$state"/archives/*.deb; do
    dpkg-deb --extract "$package" "$state/root" || die "$package could not be unpacked"
  done
  mv "$state/root" "$folder" && rm -rf "$state"
}

# For tests/compilers, which skips those that cannot be had.
install_compilers() {
  (install_packages clang-22 && install_from_conda rocm-device-libs=6.4.3 --no-deps) || true
  (unpack_from_sid intel-ocloc intel-ocloc libigc2 libigdfcl2) || true
  # Mesa looks for clang's headers in lib/, beside the folder of clang's library.
  (unpack_from_sid mesa mesa-opencl-icd mesa-drm-shim mesa-vulkan-drivers &&
    cd "$CLGEMM_TEST_RUNTIMES/mesa/usr/lib" && ln -sfn llvm-*/lib lib) || true
}

# A test that needs one of the packages given is skipped if it cannot be had.
install_all() {
  install_packages "${test_packages[@]}" "${peer_packages[@]}" dpkg-dev file git locales
  (install_packages oclgrind mesa-opencl-icd) || say "the tests on those will be skipped"
  (install_packages libclblast-dev clblast-tests libblas-test "$@") ||
    say "the tests that need those will be skipped"
}

ctest=(ctest --parallel "$job_count" --output-on-failure --no-tests=error)

test_default() { CLGEMM_DEVICE=${CLGEMM_DEVICE:-pocl} "${ctest[@]}" --test-dir "$build_dir" "$@"; }

test_on() {
  local selection=(--label-regex device)
  # These bring no kernels of their own, and would take a simulator hours.
  [[ $1 != oclgrind ]] || selection+=(--exclude-regex "^host:|CLBlast's test")
  (install_runtime "$1") || true
  "$tools/on.sh" "$1" "${ctest[@]}" --test-dir "$build_dir" "${selection[@]}" "${@:2}"
}

test_wide() {
  local runtime status=0 verdicts=()
  record() {
    local code=0
    say "testing on $1"
    "${@:2}" || code=$?
    case $code in
      0) verdicts+=("$1: passed") ;;
      77) verdicts+=("$1: NOT FOUND, so not tested") ;;
      *) verdicts+=("$1: FAILED") status=1 ;;
    esac
  }
  export CLGEMM_TEST_SWEEP=${CLGEMM_TEST_SWEEP:-3}
  for runtime in pocl5 pocl7 intel; do (install_runtime "$runtime") || true; done
  install_compilers
  record "${CLGEMM_DEVICE:-pocl}" test_default --build-config wide "$@"
  for runtime in pocl7 intel rusticl oclgrind; do
    record "$runtime" test_on "$runtime" --no-tests=ignore "$@"
  done
  printf '%s\n' "${verdicts[@]}"
  return "$status"
}

case ${1:-} in
  --wide)
    install_all python3-pygpu python3-pytest python3-scipy python3-numpy openmpi-bin \
      scalapack-mpi-test hpcc
    build_all
    test_wide "${@:2}"
    ;;
  --on)
    "$tools/on.sh" "${2:-}" true >/dev/null || (($? == 77)) || exit 2
    install_all
    build_all
    test_on "${@:2}"
    ;;
  --sanitize)
    [[ ${2:-} == address || ${2:-} == thread ]] || die "--sanitize takes address or thread"
    install_all
    build_dir=$build_dir/sanitize-$2
    configure -DBUILD_TESTING=ON "-DCLGEMM_SANITIZE=$2"
    build --target all
    # Tests preload libraries and ask for too much memory, and NVIDIA's driver maps into the gap.
    export ASAN_OPTIONS=verify_asan_link_order=0:allocator_may_return_null=1:protect_shadow_gap=0
    # LLVM puts a signal stack of its own in the place of the sanitizer's, which would unmap it.
    ASAN_OPTIONS+=:use_sigaltstack=0
    export LSAN_OPTIONS=suppressions=$source_dir/tests/support/leaks.txt:print_suppressions=0
    export TSAN_OPTIONS=suppressions=$source_dir/tests/support/races.txt:allocator_may_return_null=1
    export UBSAN_OPTIONS=print_stacktrace=1
    # OpenBLAS's threads meet in spin loops, which ThreadSanitizer cannot see.
    [[ $2 != thread ]] || export OPENBLAS_NUM_THREADS=1
    # Merely loading rusticl leaks, in a library that is gone before a suppression could name it.
    [[ -n ${CLGEMM_DEVICE:-} || ! -f /etc/OpenCL/vendors/pocl.icd ]] ||
      export OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd
    test_default "${@:3}"
    ;;
  *)
    install_all
    build_all
    test_default "$@"
    ;;
esac
