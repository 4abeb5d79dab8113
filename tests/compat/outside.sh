#!/usr/bin/env bash
# Usage: outside.sh FOLDER_OF_THE_DROP_INS CHECK [ARGUMENTS]
# Runs other people's programs on the drop-ins.
# shellcheck source-path=SCRIPTDIR source=../support/outside.sh
source "$(dirname -- "$0")/../support/outside.sh"

compat=$1

# These programs take the first platform.
prefer_pocl() {
  local icd=/etc/OpenCL/vendors/pocl.icd
  if [[ ${CLGEMM_DEVICE:-pocl} == pocl && -f $icd ]]; then
    export OCL_ICD_VENDORS=${OCL_ICD_VENDORS:-$icd}
  fi
}

find_clblast() {
  clblast=$(PATH=$PATH:/sbin ldconfig -p | awk '$1 == "libclblast.so.1" { print $NF }' | head -n 1)
  [[ -n $clblast ]] || skip "CLBlast is not installed (libclblast1)"
  clblast=$(readlink -f -- "$clblast")
}

check_own_symbols() {
  expect "foreign names in libclblast" \
    "$(exports "$compat/libclblast.so" | grep -vE '^(CLBlast|_ZN7clblast)')" ""
  expect "foreign names in libclBLAS" "$(exports "$compat/libclBLAS.so" | grep -v '^clblas')" ""
  # 144 routines, with clblasSetup, clblasTeardown and clblasGetVersion.
  expect "names in libclBLAS" "$(exports "$compat/libclBLAS.so" | wc -l)" 147
}

# CLBlast exports its insides too. Its interface is the C functions, and the C++ ones that its header
# names: the templates that return a status, and the four for caches and parameters.
check_symbols() {
  find_clblast
  local templates='[0-9]+[A-Za-z0-9]+I.*EENS_10StatusCodeE'
  local functions='[0-9]+(ClearCache|FillCache|(Override|Retrieve)Parameters)E'
  exports "$clblast" | grep -E "^(CLBlast|_ZN7clblast($templates|$functions))" |
    grep -vE 'TunerAPI|ErrorCode' >"$work/theirs"
  diff "$work/theirs" <(exports "$compat/libclblast.so") >"$work/out" ||
    fail "only CLBlast has the names after <, and only we have those after >"
  echo "$(wc -l <"$work/theirs") names"
}

check_client() {
  (($# > 0)) || skip "CLBlast's headers are not installed (libclblast-dev)"
  capture "$1"
  expect "the output" "$(<"$work/out")" $'58 64 139 154\n-22 14 -28 20\n2'
  expect "calls served" "$(calls '(gemm|scal|iamax)')" 3
}

check_example() {
  capture "$@"
  expect "rows of ten 10s" "$(grep -cxE '(10 ){9}10' "$work/out")" 10
  expect "calls served" "$(calls gemm)" 1
  expect "other messages" "$(grep -v '^routine=' "$work/log")" ""
}

# pygpu takes clBLAS if it finds that, else CLBlast. Each has its turn.
check_pygpu() {
  local python=/usr/bin/python3 library routine
  $python -c 'import pygpu, pytest, scipy' 2>/dev/null ||
    skip "pygpu is not installed (python3-pygpu, python3-pytest, python3-scipy)"
  cd "$work"
  for library in libclblast.so libclBLAS.so; do
    ln -s "$compat/$library" .
    capture env DEVICE=opencl0:0 LD_LIBRARY_PATH="$work:$compat/../.." LD_DEBUG=files \
      $python -m pytest -q -s -p no:cacheprovider --pyargs pygpu.tests.test_blas
    grep -qE '^5 passed' "$work/out" || fail "5 tests must pass on $library"
    grep -qF "calling init: $work/$library" "$work/log" || fail "$library was not loaded"
    for routine in dot gemv ger gemm; do
      (($(calls $routine) > 0)) || fail "no call of $routine was served through $library"
    done
    echo "$library: 5 passed, $(calls '[a-z_]+') calls served"
  done
}

# The sum of one of the totals in a test program's output, with or without half precision.
total() {
  sed 's/\x1b\[[0-9;]*m//g' "$work/out" | awk -v what="$1" -v half="${2:-0}" '
    /Starting tests for the/ { counts = half || $0 !~ /the .i?H/ }
    counts && $2 == "test(s)" && $3 == what { sum += $1 }
    END { print sum + 0 }'
}

check_suite() {
  local program=clblast_test_$1 routine=$2 passed=$3 skipped=$4
  command -v "$program" >/dev/null || skip "$program is not installed (clblast-tests)"
  find_clblast
  # The programs also import helpers that are no part of CLBlast's interface.
  capture env LD_PRELOAD="$compat/libclblast.so.1:$clblast${LD_PRELOAD:+:$LD_PRELOAD}" "$program"
  expect "failed" "$(total failed 1)" 0
  expect "calls served" "$(calls "$routine")" "$(total passed 1)"
  echo "$(total passed 1) passed, $(total skipped 1) skipped, none failed"
  [[ $clblast == *.1.5.3 ]] || skip "the counts to demand are those of CLBlast 1.5.3's programs"
  if grep -A1 -E "tests for the .*'i?D" "$work/out" | grep -q "All tests skipped"; then
    skip "the counts to demand are those of a device with f64"
  fi
  expect "passed" "$(total passed)" "$passed"
  expect "skipped" "$(total skipped)" "$skipped"
}

prefer_pocl
"check_$2" "${@:3}"
