#!/usr/bin/env bash
# Usage: outside.sh LIBCLGEMM_BLAS CHECK [ARGUMENTS]
# Runs other people's programs with the host BLAS preloaded, and sends all their calls to the device.
# shellcheck source-path=SCRIPTDIR source=support.sh
source "$(dirname -- "$0")/support.sh"
export CLGEMM_BLAS_THRESHOLD=0 OPENBLAS_NUM_THREADS=1

lib=/usr/lib/$(uname -m)-linux-gnu
scalapack=$lib/scalapack/openmpi-tests

need() { [[ -e $1 ]] || skip "$1 is not installed ($2)"; }

# Each routine named has run on the device, and none on the system's BLAS.
expect_served() {
  local routine
  for routine in "$@"; do
    (($(calls "$routine") > 0)) || fail "no call of $routine was served"
  done
  expect "calls left to the system's BLAS" "$(grep -c plan=system log)" 0
  echo "$(calls '[a-z2]+') calls served"
}

level3() {
  echo gemm symm syrk syr2k trmm trsm
  [[ $1 == [sd] ]] || echo hemm herk her2k
}

check_symbols() {
  local letter routine
  for letter in s d c z; do
    for routine in $(level3 $letter); do printf '%s\n' "$letter${routine}_" "cblas_$letter$routine"; done
  done | sort >wanted
  diff wanted <(exports "$ours") >out || fail "the names after < are missing, and those after > foreign"
}

# The report has so many passes for each routine: error exits, and each order of storage.
expect_netlib_passes() {
  local letter=$1 passes=$2 routines
  mapfile -t routines < <(level3 "$letter" | tr ' ' '\n')
  if [[ $letter == [dz] ]] && grep -q reason=type log; then skip "the device has no f64"; fi
  expect "passes" "$(grep -c PASSED out)" $((passes * ${#routines[@]}))
  expect "complaints" "$(grep -cF '***' out)" 0
  expect_served "${routines[@]}"
}

# A second argument edits the input.
check_netlib() {
  need "$lib/blas/xblat3$1" libblas-test
  capture env LD_PRELOAD="$preload" "$lib/blas/xblat3$1" < <(sed -E "${2:-}" "$lib/blas/$1blat3.in")
  cat "$1blat3.out" >>out
  expect_netlib_passes "$1" 2
}

check_netlib_in_tiles() {
  CLGEMM_BLAS_MEMORY=128K check_netlib "$1" \
    's/^.*(NUMBER OF VALUES OF N)$/3 \1/; t; s/^.*(VALUES OF N)$/1 31 65 \1/'
}

# It needs the reference CBLAS, whose error exits it knows.
check_netlib_cblas() {
  need "$lib/blas/x$1cblat3" libblas-test
  capture env LD_LIBRARY_PATH="$lib/blas" LD_PRELOAD="$preload" "$lib/blas/x$1cblat3" <"$lib/blas/$1in3"
  expect_netlib_passes "$1" 3
}

# With two devices, and a log for each rank, since mpirun would tear their lines.
on_four_ranks() {
  command -v mpirun >/dev/null || skip "mpirun is not installed (openmpi-bin)"
  # shellcheck disable=SC2016  # Each rank expands these.
  capture mpirun --allow-run-as-root --oversubscribe --bind-to none -np 4 --mca pml ob1 \
    --mca btl self,vader --mca btl_vader_single_copy_mechanism none --mca oob_tcp_if_include lo \
    --mca mpi_yield_when_idle 1 -x LD_PRELOAD="$preload" -x POCL_DEVICES='pthread pthread' \
    sh -c 'exec "$0" 2>log.$OMPI_COMM_WORLD_RANK' "$1"
  cat log.[0-3] >>log
  local rank
  for rank in 0 1 2 3; do
    grep -q "local rank $rank takes device" log.$rank || fail "rank $rank took no device"
  done
  [[ ${CLGEMM_DEVICE:-pocl} == pocl ]] || return 0
  expect "the ranks' devices" "$(grep -oP 'takes device \K\d+' log | xargs)" "0 1 0 1"
}

check_pblas() {
  need "$scalapack/PBLAS/$1pb3tst" scalapack-mpi-test
  cp "$scalapack/PBLAS/P${1^^}BLAS3TST.dat" .
  on_four_ranks "$scalapack/PBLAS/$1pb3tst"
  expect "tests, passed, failed and skipped" \
    "$(awk '$1 == "|" && $2 ~ /^P[SDCZ]/ { for (i = 3; i <= 6; ++i) sum[i] += $i }
            END { print sum[3], sum[4], sum[5], sum[6] }' out)" \
    "$([[ $1 == [sd] ]] && echo 128 128 0 0 || echo 176 176 0 0)"
  expect_served gemm trsm
}

check_lu() {
  need "$scalapack/xdlu" scalapack-mpi-test
  cp "$scalapack/LU.dat" .
  on_four_ranks "$scalapack/xdlu"
  grep -q ' 240 tests completed and passed residual checks' out || fail "240 tests must pass"
  expect_served gemm trsm
}

check_hpcc() {
  local input=/usr/share/doc/hpcc/examples/_hpccinf.txt
  need $input hpcc
  cp $input hpccinf.txt
  on_four_ranks hpcc
  cat hpccoutf.txt >>out
  grep -qx Success=1 out || fail "hpcc does not report success"
  expect "failed checks" "$(grep -c FAILED out)" 0
  expect_served gemm trsm
}

# Debian's NumPy: the one on PyPI has a BLAS of its own, under other names.
check_numpy() {
  /usr/bin/python3 -c 'import numpy' 2>/dev/null || skip "NumPy is not installed (python3-numpy)"
  capture env LD_PRELOAD="$preload" /usr/bin/python3 "$here/numpy_client.py"
  expect "calls in the forked child" "$(grep -c 'plan=system reason=fork' log)" 1
  sed -i /reason=fork/d log
  expect_served gemm syrk
}

"check_$2" "${@:3}"
