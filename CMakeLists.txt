cmake_minimum_required(VERSION 3.22)
project(
  clgemm
  VERSION 0.1.0
  DESCRIPTION "A portable OpenCL BLAS backend"
  LANGUAGES C CXX)

option(BUILD_TESTING "Build the tests and the examples" ${PROJECT_IS_TOP_LEVEL})
option(CLGEMM_BUILD_CLI "Build clgemm-cli" ${PROJECT_IS_TOP_LEVEL})
option(CLGEMM_BUILD_PYTHON "Build the Python module; pip turns this on" OFF)
option(CLGEMM_FUZZ "Build with sanitizers, and add a fuzzer of matrix files; needs Clang" OFF)
option(CLGEMM_WERROR "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/Embed.cmake)
include(cmake/Settings.cmake)

add_subdirectory(src)
if(CLGEMM_BUILD_CLI OR BUILD_TESTING)
  add_subdirectory(tools/exercise)
endif()
if(CLGEMM_BUILD_CLI)
  add_subdirectory(tools)
endif()
if(CLGEMM_BUILD_PYTHON)
  add_subdirectory(python)
endif()
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
