foreach(source multiply.c layer.cpp test_loop.cpp)
  cmake_path(GET source STEM name)
  add_executable(example_${name} ${source})
  # The oldest standards that the public headers promise.
  set_target_properties(example_${name} PROPERTIES C_STANDARD 99 CXX_STANDARD 17)
  target_link_libraries(example_${name} PRIVATE clgemm::clgemm)
endforeach()

add_executable(example_clblas_sgemm clblas_sgemm.cpp)
target_link_libraries(example_clblas_sgemm PRIVATE clgemm_clBLAS)
