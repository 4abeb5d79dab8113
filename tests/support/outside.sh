# shellcheck shell=bash
# For tests that run other people's programs. Most of those exit with 0 when results are wrong, or
# when another library served them, so each check demands its counts and libclgemm's call log.
set -euo pipefail
export LC_ALL=C CLGEMM_LOG=calls

work=$(mktemp -d)
trap 'rm -rf -- "$work"' EXIT
touch "$work/out" "$work/log"

skip() {
  echo "SKIPPED: $*"
  exit 77
}

fail() {
  tail -n 60 "$work/out"
  grep -v '^routine=' "$work/log" | tail -n 20 || true
  echo "FAILED: $*"
  exit 1
}

expect() { [[ $2 == "$3" ]] || fail "$1: $2, but must be $3"; }

capture() { "$@" >"$work/out" 2>"$work/log" || fail "$* ended with status $?"; }

calls() { grep -cE "^routine=$1 " "$work/log" || true; }

exports() { nm -D --defined-only "$1" | awk '{ print $NF }' | sort; }
