# A C project that uses an installed libclgemm.
cmake_minimum_required(VERSION 3.22)
project(consumer C)
find_package(clgemm ${VERSION} REQUIRED ${COMPONENTS})
add_executable(verified_gemm verified_gemm.c)
target_link_libraries(verified_gemm PRIVATE clgemm::clgemm)

if(TARGET clgemm::host_blas)
  add_executable(host_gemm host_gemm.c)
  target_link_libraries(host_gemm PRIVATE clgemm::host_blas)
endif()

# A C++ program with its own OpenCL bindings, and its own choice of OpenCL's version.
if(CXX_SOURCE)
  enable_language(CXX)
  add_executable(cxx_program ${CXX_SOURCE})
  target_compile_features(cxx_program PRIVATE cxx_std_17)
  target_link_libraries(cxx_program PRIVATE clgemm::clgemm)
endif()
