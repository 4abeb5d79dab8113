# shellcheck shell=bash
# What run.sh, test.sh and lint.sh share. Everything here prints to standard error only, and leaves
# standard input and the working folder alone.
#
#   CLGEMM_BUILD_DIR            where to build (default: build/ in the source tree)
#   CLGEMM_CMAKE_ARGS           extra arguments for CMake, separated by spaces
#   CMAKE_BUILD_PARALLEL_LEVEL  how many jobs run at once (default: one for each core)
set -euo pipefail

source_dir=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd)
build_dir=${CLGEMM_BUILD_DIR:-$source_dir/build}
job_count=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)}

# "a|b" is satisfied by either, and installs a.
build_packages=(g++ cmake ninja-build ocl-icd-opencl-dev opencl-clhpp-headers pocl-opencl-icd
  libfmt-dev nlohmann-json3-dev libcli11-dev libpng-dev libffi-dev)
# shellcheck disable=SC2034  # The scripts that source this file choose among these.
peer_packages=(libopenblas0-pthread libclblast1)
# shellcheck disable=SC2034
test_packages=('catch2|libcatch2-dev' pkgconf python3-dev python3-venv)

say() { printf 'clgemm: %s\n' "$*" >&2; }

# 3 is clgemm-cli's status for a failed build; its 1 would mean a wrong result.
die() {
  say "$@"
  exit 3
}

have() { command -v "$1" >/dev/null; }

# Installs whichever of the build's packages and of those given are missing.
install_packages() {
  local wanted=("${build_packages[@]}" "$@")
  if ! have apt-get || ! have dpkg-query; then
    is_configured || say "no apt here; the build needs what Debian calls: ${wanted[*]%%|*}"
    return 0
  fi

  local installed package missing=()
  installed=$(dpkg-query --show --showformat='${Package} ${db:Status-Status}\n')
  for package in "${wanted[@]}"; do
    grep -qxE "(${package//+/[+]}) installed" <<<"$installed" || missing+=("${package%%|*}")
  done
  ((${#missing[@]} > 0)) || return 0

  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
  if ((EUID != 0)); then
    have sudo || die "there is no sudo; as root, run: apt-get install ${missing[*]}"
    apt=(sudo "${apt[@]}")
  fi
  say "installing ${missing[*]}"
  # One unreachable third-party source fails the update, yet need not stop the installation.
  "${apt[@]}" update </dev/null >&2 || say "apt-get update failed; using the lists at hand"
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" </dev/null >&2 ||
    die "the installation failed; as root, run: apt-get install ${missing[*]}"
}

# A failed configuration leaves a cache too, but nothing to build with.
is_configured() {
  [[ -f $build_dir/CMakeCache.txt && (-f $build_dir/build.ninja || -f $build_dir/Makefile) ]]
}

# Whether the cache already holds each -DNAME=VALUE given.
is_cached() {
  local setting cache
  cache=$(sed -E 's/^([^:=]+):[A-Z]+=/-D\1=/' "$build_dir/CMakeCache.txt")
  for setting in "$@"; do
    grep -qxF -- "$setting" <<<"$cache" || return 1
  done
}

# Runs CMake with the given settings, unless that would change nothing.
configure() {
  local extra
  read -ra extra <<<"${CLGEMM_CMAKE_ARGS:-}"
  local settings=(-DCLGEMM_BUILD_CLI=ON "$@" "${extra[@]}")
  if is_configured && is_cached "${settings[@]}"; then return 0; fi

  if [[ ! -f $build_dir/CMakeCache.txt && -z ${CMAKE_GENERATOR:-} ]] && have ninja; then
    settings=(-G Ninja "${settings[@]}")
  fi
  say "configuring in $build_dir"
  cmake -S "$source_dir" -B "$build_dir" "${settings[@]}" </dev/null >&2 ||
    die "CMake could not configure the build"
}

# Passes its arguments to cmake --build, and prints nothing if all is up to date.
build() {
  local idle='^ninja: no work to do|Re-checking globbed directories|Built target '
  cmake --build "$build_dir" --parallel "$job_count" "$@" </dev/null 2>&1 |
    { grep --line-buffered -vE "$idle" >&2 || true; } || die "the build failed"
}

# Gives the build folder a Python environment with the pinned tools, and sets $venv to it.
make_venv() {
  local pins=$source_dir/python/requirements-dev.txt python=python3
  venv=$(realpath -m -- "$build_dir/venv")
  if cmp -s "$pins" "$venv/requirements.txt" && [[ -x $venv/bin/python ]]; then return 0; fi

  # The one whose headers apt has installed.
  if have dpkg-query; then python=/usr/bin/python3; fi
  say "installing Python's tools in $venv"
  "$python" -m venv --clear "$venv" </dev/null >&2 || die "$python could not make an environment"
  "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --requirement "$pins" \
    </dev/null >&2 || die "pip could not install $pins"
  cp "$pins" "$venv/requirements.txt"
}

# Everything that the tests and the linters look at.
build_all() {
  make_venv
  configure -DBUILD_TESTING=ON -DCLGEMM_BUILD_PYTHON=ON "-DPython_EXECUTABLE=$venv/bin/python"
  build --target all
}
