#!/usr/bin/env bash
# Usage: tools/test.sh [ctest arguments]
# Installs what is missing, builds everything and runs the tests: on PoCL, or on CLGEMM_DEVICE.
set -euo pipefail
# shellcheck source-path=SCRIPTDIR source=setup.sh
source "$(dirname -- "$(readlink -f -- "$0")")/setup.sh"

install_packages "${test_packages[@]}" "${peer_packages[@]}" oclgrind
configure -DBUILD_TESTING=ON
build --target all

export CLGEMM_DEVICE=${CLGEMM_DEVICE:-pocl}
exec ctest --test-dir "$build_dir" --parallel "$job_count" --output-on-failure --no-tests=error "$@"
