find_package(PkgConfig REQUIRED)
find_package(Git QUIET)
configure_file(Build.cmake.in Build.cmake @ONLY)

# Runs a script of this folder with the given -D arguments. `ctest -C wide` adds those marked WIDE.
function(clgemm_add_install_test title script)
  cmake_parse_arguments(PARSE_ARGV 2 arg WIDE "" PROPERTIES)
  if(arg_WIDE)
    set(only CONFIGURATIONS wide)
  endif()
  add_test(NAME "install: ${title}" ${only}
           COMMAND ${CMAKE_COMMAND} -DFACTS=${CMAKE_CURRENT_BINARY_DIR}/Build.cmake
                   ${arg_UNPARSED_ARGUMENTS} -P ${CMAKE_CURRENT_SOURCE_DIR}/${script}.cmake)
  set_tests_properties("install: ${title}" PROPERTIES SKIP_REGULAR_EXPRESSION "^skipped: "
                                                      TIMEOUT 1500 ${arg_PROPERTIES})
endfunction()

clgemm_add_install_test("the library and the CLI work from any prefix" CheckInstall)
clgemm_add_install_test("find_package gives this build" CheckFindPackage)
clgemm_add_install_test("pkg-config gives this build" CheckPkgConfig)
clgemm_add_install_test("the .deb declares its dependencies and works" CheckDeb)
clgemm_add_install_test("a missing dependency is named" CheckMissing)
clgemm_add_install_test("the CMake in the manual works" CheckManual)

# Compiling the library takes minutes, so one static build serves three tests.
set(static -DSTATIC_PREFIX=${CMAKE_CURRENT_BINARY_DIR}/static)
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
clgemm_add_install_test("FetchContent gives a static library" CheckFetchContent WIDE ${static}
                        PROPERTIES FIXTURES_SETUP static_prefix PROCESSORS ${cores})
clgemm_add_install_test("find_package gives a static library" CheckFindPackage WIDE ${static}
                        PROPERTIES FIXTURES_REQUIRED static_prefix)
clgemm_add_install_test("pkg-config gives a static library" CheckPkgConfig WIDE ${static}
                        PROPERTIES FIXTURES_REQUIRED static_prefix)
clgemm_add_install_test("FetchContent gives a shared library" CheckFetchContent WIDE
                        PROPERTIES PROCESSORS ${cores})

# So that clang-tidy knows how they are compiled.
add_library(test_switcher OBJECT switcher/switcher.c)
target_link_libraries(test_switcher PRIVATE clgemm_clblast clgemm_opencl)
add_library(test_consumer OBJECT consumer/host_gemm.c consumer/verified_gemm.c)
target_link_libraries(test_consumer PRIVATE clgemm)
