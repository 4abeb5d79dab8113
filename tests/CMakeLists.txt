find_package(Catch2 REQUIRED)
include(Catch)

set(CLGEMM_SHARED_DIR ${PROJECT_SOURCE_DIR}/../shared
    CACHE PATH "Test material kept outside the project; tests that need it skip without it")

add_library(clgemm_test_main STATIC support/main.cpp)
target_include_directories(clgemm_test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(clgemm_test_main PUBLIC Catch2::Catch2)
target_compile_options(clgemm_test_main PRIVATE $<$<CONFIG:Release>:-O1>)
target_compile_definitions(
  clgemm_test_main
  PUBLIC CLGEMM_SHARED_DIR="${CLGEMM_SHARED_DIR}"
  PRIVATE CLGEMM_TEST_CACHE_DIR="${CMAKE_CURRENT_BINARY_DIR}/cache")
if(CLGEMM_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC 12 then warns falsely in its own <regex>, which Catch2 2 compiles here.
  target_compile_options(clgemm_test_main PRIVATE -Wno-maybe-uninitialized)
endif()

add_library(clgemm_test_rig STATIC support/dice.cpp support/layer.cpp support/rig.cpp)
target_link_libraries(clgemm_test_rig PUBLIC clgemm_test_main clgemm clgemm_opencl clgemm_reference)
target_include_directories(clgemm_test_rig PRIVATE ${PROJECT_SOURCE_DIR}/tools)
target_compile_options(clgemm_test_rig PRIVATE $<$<CONFIG:Release>:-O1>)

add_library(clgemm_test_devices STATIC support/recorded_devices.cpp)
target_link_libraries(clgemm_test_devices PUBLIC clgemm_test_main clgemm_records)
target_compile_definitions(clgemm_test_devices PRIVATE CLGEMM_DEVICES_DIR="${PROJECT_SOURCE_DIR}/devices")

# What compilers of kernels, Oclgrind and the sanitizers print, often with no effect on the exit status.
set(findings "warnings? generated|Oclgrind - |OCLGRIND FATAL|\tKernel: |SUMMARY: [A-Za-z]+Sanitizer")

# Builds test_<name> and gives CTest one test, "<name>: <title>", for each of its test cases.
function(clgemm_add_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(test_${name} ${arg_SOURCES})
  target_link_libraries(test_${name} PRIVATE clgemm_test_main ${arg_LIBRARIES})
  # Test code spends its time in the libraries; optimising it further only slows the build.
  target_compile_options(test_${name} PRIVATE $<$<CONFIG:Release>:-O1>)
  # These build most of the programs. PoCL caches them itself, and would compile each kernel a second
  # time when our cache asks for its binary. A test of the cache names a folder of its own.
  if(name MATCHES "^(api|blas|interfaces)$")
    set(uncached ENVIRONMENT CLGEMM_CACHE_DIR=/dev/null)
  endif()
  catch_discover_tests(
    test_${name} TEST_PREFIX "${name}: "
    PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 1800 FAIL_REGULAR_EXPRESSION "${findings}" ${uncached})
endfunction()

# Tests that are not Catch2's. `ctest -C wide` adds those marked WIDE.
function(clgemm_add_command_test title)
  cmake_parse_arguments(PARSE_ARGV 1 arg WIDE "" "")
  if(arg_WIDE)
    set(only CONFIGURATIONS wide)
  endif()
  add_test(NAME "${title}" ${only} COMMAND ${arg_UNPARSED_ARGUMENTS})
  set(environment CLGEMM_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache CLGEMM_TUNING_FILE=/dev/null)
  set_tests_properties(
    "${title}" PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 1200 ENVIRONMENT "${environment}"
                          FAIL_REGULAR_EXPRESSION "${findings}")
endfunction()

add_subdirectory(platform)
add_subdirectory(core)
add_subdirectory(reference)
add_subdirectory(diagnosis)
add_subdirectory(runtime)
add_subdirectory(gemm)
add_subdirectory(api)
add_subdirectory(compat)
add_subdirectory(host)
add_subdirectory(interfaces)
add_subdirectory(blas)
add_subdirectory(release)
add_subdirectory(stress)
add_subdirectory(compilers)
if(CLGEMM_BUILD_CLI)
  add_subdirectory(matrix_io)
  add_subdirectory(cli)
  if(BUILD_SHARED_LIBS) # They put functions of their own in the place of the library's.
    add_subdirectory(tuning)
  endif()
  if(NOT CLGEMM_SANITIZE)
    add_subdirectory(install)
    add_subdirectory(runtimes)
  endif()
endif()

if(CLGEMM_BUILD_PYTHON)
  clgemm_add_command_test("planted: each fault still fits the source" ${Python_EXECUTABLE} -B
                          ${CMAKE_CURRENT_SOURCE_DIR}/planted/plant.py --check)
endif()

# These run again on each runtime.
foreach(folder runtime api blas compat host interfaces stress)
  set_property(DIRECTORY ${folder} PROPERTY LABELS device)
endforeach()

function(clgemm_test_example name output)
  add_test(NAME "examples: ${name} prints its product" COMMAND example_${name})
  set_tests_properties(
    "examples: ${name} prints its product"
    PROPERTIES PASS_REGULAR_EXPRESSION "^${output}$"
               ENVIRONMENT "CLGEMM_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache;CLGEMM_TUNING_FILE=/dev/null")
endfunction()
clgemm_test_example(multiply "58 64\n139 154\n")
clgemm_test_example(layer "0 16\n0 25\n")
clgemm_test_example(test_loop ".*\ncause +short-sum.*")
