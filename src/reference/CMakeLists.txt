add_library(
  clgemm_reference STATIC
  audit.cpp
  blas.cpp
  gemm.cpp
  multiply.cpp
  panel.cpp
  problem.cpp
  stored.cpp
  summation.cpp
  tally.cpp
  tile.cpp
  tolerance.cpp
  verify.cpp)
target_link_libraries(clgemm_reference PUBLIC clgemm_core)
# Compensated sums need each operation rounded as it is written. Nothing here reads the
# floating-point flags, and saying so lets loops with comparisons vectorise.
target_compile_options(clgemm_reference PRIVATE -ffp-contract=off -fno-trapping-math)
set_source_files_properties(multiply.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
# Joining the two parts of a number that were just stored apart stalls the processor.
set_source_files_properties(audit.cpp blas.cpp stored.cpp PROPERTIES COMPILE_OPTIONS
                                                                     -fno-tree-slp-vectorize)
