cmake_minimum_required(VERSION 3.22)
project(
  clgemm
  VERSION 0.1.0
  DESCRIPTION "A portable OpenCL BLAS backend"
  LANGUAGES C CXX)

# In a subproject, these two belong to the parent.
if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_SHARED_LIBS "Build libclgemm.so rather than libclgemm.a" ON)
  option(BUILD_TESTING "Build the tests and the examples" ON)
else()
  set(BUILD_TESTING OFF)
endif()
option(CLGEMM_BUILD_CLI "Build clgemm-cli" ${PROJECT_IS_TOP_LEVEL})
option(CLGEMM_BUILD_DROP_INS "Build the stand-ins for other BLAS libraries" ${PROJECT_IS_TOP_LEVEL})
option(CLGEMM_BUILD_PYTHON "Build the Python module; pip turns this on" OFF)
option(CLGEMM_FUZZ "Build with sanitizers, and add a fuzzer of matrix files; needs Clang" OFF)
option(CLGEMM_INSTALL "Install what is built, with its headers and package files"
       ${PROJECT_IS_TOP_LEVEL})
option(CLGEMM_WERROR "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

if(BUILD_TESTING AND NOT CLGEMM_BUILD_DROP_INS)
  message(FATAL_ERROR "The tests need the drop-ins: add -DBUILD_TESTING=OFF.")
endif()

if(CLGEMM_INSTALL)
  include(GNUInstallDirs)
endif()
include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)
include(cmake/Settings.cmake)
include(cmake/StaticLibrary.cmake)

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
if(CLGEMM_INSTALL)
  include(cmake/Install.cmake)
endif()
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
