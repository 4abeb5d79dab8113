# A C project with tests of its own, which builds libclgemm from a git URL.
cmake_minimum_required(VERSION 3.22)
project(parent C)
include(CTest)

include(FetchContent)
FetchContent_Declare(clgemm GIT_REPOSITORY ${REPOSITORY} GIT_TAG ${COMMIT})
FetchContent_MakeAvailable(clgemm)

add_executable(verified_gemm ../consumer/verified_gemm.c)
target_link_libraries(verified_gemm PRIVATE clgemm::clgemm)
add_test(NAME verified_gemm COMMAND verified_gemm)
install(TARGETS verified_gemm)
