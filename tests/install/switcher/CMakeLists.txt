# A project that was written for CLBlast and clBLAS.
cmake_minimum_required(VERSION 3.22)
project(switcher C)
find_package(CLBlast REQUIRED)
find_package(clBLAS REQUIRED)
add_executable(switcher switcher.c)
target_compile_definitions(switcher PRIVATE CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(switcher PRIVATE clblast ${CLBLAS_LIBRARIES})
