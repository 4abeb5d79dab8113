#!/usr/bin/env bash
# Usage: tools/lint.sh
# Runs clang-format, clang-tidy, ruff and mypy on the files that git tracks. Any finding is a failure.
set -euo pipefail
# shellcheck source-path=SCRIPTDIR source=setup.sh
source "$(dirname -- "$(readlink -f -- "$0")")/setup.sh"

# Older versions also search the system headers, which takes most of their time.
tidy=clang-tidy-22

install_packages "${test_packages[@]}" git clang-format "$tidy"
build_all # clang-tidy needs the generated headers.
build_dir=$(realpath -- "$build_dir")
cd "$source_dir"

status=0
say "checking the format"
git ls-files -z '*.c' '*.h' '*.cpp' '*.hpp' '*.cl' |
  xargs -0 -r clang-format --dry-run -Werror || status=1
git ls-files -z '*.py' '*.pyi' | xargs -0 -r "$venv/bin/ruff" format --no-cache --check || status=1

say "running ruff and mypy"
git ls-files -z '*.py' '*.pyi' | xargs -0 -r "$venv/bin/ruff" check --no-cache || status=1
"$venv/bin/mypy" --cache-dir "$build_dir/mypy" || status=1

say "running clang-tidy"
git ls-files -z '*.c' '*.cpp' |
  xargs -0 "$venv/bin/python" tools/tidy.py "$tidy" "$build_dir" "$job_count" || status=1
exit "$status"
