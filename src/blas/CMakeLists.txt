add_library(
  clgemm_routines STATIC
  blend.cpp
  blocks.cpp
  convolution.cpp
  gemm_list.cpp
  givens.cpp
  leaves.cpp
  level2.cpp
  list.cpp
  map.cpp
  matvec.cpp
  matvec_proof.cpp
  plain_level3.cpp
  rank_update.cpp
  reduce.cpp
  rules.cpp
  source.cpp
  trial.cpp
  workspace.cpp
  steps.cpp
  substitution.cpp
  sweep.cpp
  symmetric.cpp
  triangular.cpp
  walk.cpp
  window.cpp)
target_link_libraries(clgemm_routines PUBLIC clgemm_gemm)
