find_package(Catch2 REQUIRED)
include(Catch)

set(CLGEMM_SHARED_DIR ${PROJECT_SOURCE_DIR}/../shared
    CACHE PATH "Test material kept outside the project; tests that need it skip without it")

add_library(clgemm_test_main STATIC support/main.cpp)
target_include_directories(clgemm_test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(clgemm_test_main PUBLIC Catch2::Catch2)
target_compile_definitions(
  clgemm_test_main
  PUBLIC CLGEMM_SHARED_DIR="${CLGEMM_SHARED_DIR}"
  PRIVATE CLGEMM_TEST_CACHE_DIR="${CMAKE_CURRENT_BINARY_DIR}/cache")

# Builds test_<name> and gives CTest one test, "<name>: <title>", for each of its test cases.
function(clgemm_add_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(test_${name} ${arg_SOURCES})
  target_link_libraries(test_${name} PRIVATE clgemm_test_main ${arg_LIBRARIES})
  # Test code spends its time in the libraries; optimising it further only slows the build.
  target_compile_options(test_${name} PRIVATE $<$<CONFIG:Release>:-O1>)
  catch_discover_tests(test_${name} TEST_PREFIX "${name}: "
                       PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endfunction()

add_subdirectory(core)
add_subdirectory(reference)
if(CLGEMM_BUILD_CLI)
  add_subdirectory(matrix_io)
endif()
