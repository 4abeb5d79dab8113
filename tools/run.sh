#!/usr/bin/env bash
# Usage: tools/run.sh [clgemm-cli arguments]
# Installs what is missing, builds clgemm-cli and runs it.
set -euo pipefail
# shellcheck source-path=SCRIPTDIR source=setup.sh
source "$(dirname -- "$(readlink -f -- "$0")")/setup.sh"

(($# > 0)) || set -- run -m 1024 -n 1024 -k 1024

packages=()
for argument in "$@"; do
  if [[ $argument == bench ]]; then packages=("${peer_packages[@]}"); fi
done
install_packages "${packages[@]}"

# A new build does without Catch2. One that has the tests keeps them, and so stays up to date.
if is_configured; then configure; else configure -DBUILD_TESTING=OFF; fi
build --target clgemm-cli
exec "$build_dir/bin/clgemm-cli" "$@"
