#!/usr/bin/env bash
# Usage: tools/on.sh RUNTIME COMMAND [ARGUMENTS]
# Runs a command with one OpenCL runtime in sight, and with every kernel warning an error. The
# runtimes are pocl, pocl5, pocl7, intel, rusticl and oclgrind. If it is missing, the status is 77.
#
#   CLGEMM_TEST_RUNTIMES  where tools/test.sh --wide installs pocl5, pocl7 and intel
set -euo pipefail

if (($# < 2)); then
  echo "usage: $0 pocl|pocl5|pocl7|intel|rusticl|oclgrind COMMAND [ARGUMENTS]" >&2
  exit 2
fi
runtime=$1
conda=${CLGEMM_TEST_RUNTIMES:-${XDG_CACHE_HOME:-$HOME/.cache}/clgemm-tests}

case $runtime in
  pocl) driver=/etc/OpenCL/vendors/pocl.icd ;;
  pocl5)
    driver=$conda/pocl5/etc/OpenCL/vendors/pocl.icd
    export LD_PRELOAD=${LD_PRELOAD:+$LD_PRELOAD:}$conda/pocl5/lib/libstdc++.so.6
    ;;
  pocl7) driver=$conda/pocl-cpu/etc/OpenCL/vendors/pocl.icd ;;
  intel)
    driver=$conda/intel-opencl-rt/etc/OpenCL/vendors/intel-ocl-cpu.icd
    # Without its own C++ library, it shows no platform to a C++ program.
    export LD_PRELOAD=${LD_PRELOAD:+$LD_PRELOAD:}$conda/intel-opencl-rt/lib/libstdc++.so.6
    ;;
  rusticl)
    driver=/etc/OpenCL/vendors/rusticl.icd
    export RUSTICL_ENABLE=llvmpipe
    ;;
  oclgrind)
    driver=/usr/lib/oclgrind/liboclgrind-rt-icd.so
    # Findings go to standard error, and leave the exit status alone. The search for uninitialised
    # values crashes on most kernels but GEMM's, so a test that can bear it asks for it.
    export OCLGRIND_DATA_RACES=1 OCLGRIND_CHECK_API=1
    ;;
  *)
    echo "$0: no runtime is called $runtime" >&2
    exit 2
    ;;
esac
if [[ ! -f $driver ]]; then
  echo "SKIPPED: $runtime is not installed: there is no $driver"
  exit 77
fi

library=$driver
if [[ $driver == *.icd ]]; then library=$(<"$driver"); fi
# Debian's loader takes the first; Khronos's, which comes with CUDA, only the second.
export OCL_ICD_VENDORS=$driver OCL_ICD_FILENAMES=$library
export CLGEMM_BUILD_OPTIONS=-Werror
unset CLGEMM_DEVICE
exec "${@:2}"
