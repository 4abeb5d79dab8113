# What the library needs to be built. The CLI and the tests ask for the rest themselves.

# clgemm_require(TARGET DEBIAN_PACKAGE PACKAGE [VERSION]) finds the package that provides a target,
# unless a parent project has that target already. A macro, so that the package's variables last.
macro(clgemm_require target debian_package)
  if(NOT TARGET ${target})
    find_package(${ARGN} QUIET)
  endif()
  if(NOT TARGET ${target})
    string(JOIN " >= " clgemm_wanted ${ARGN})
    message(FATAL_ERROR "libclgemm needs ${clgemm_wanted}. Install it (on Debian and Ubuntu: "
                        "${debian_package}), or add its prefix to CMAKE_PREFIX_PATH.")
  endif()
endmacro()

find_package(Threads REQUIRED)
clgemm_require(OpenCL::OpenCL ocl-icd-opencl-dev OpenCL)
clgemm_require(fmt::fmt libfmt-dev fmt 8)
clgemm_require(nlohmann_json::nlohmann_json nlohmann-json3-dev nlohmann_json 3.10)

find_path(CLGEMM_OPENCL_HPP_DIR CL/opencl.hpp HINTS ${OpenCL_INCLUDE_DIRS}
          DOC "The folder that holds CL/opencl.hpp")
if(NOT CLGEMM_OPENCL_HPP_DIR)
  message(FATAL_ERROR "libclgemm needs CL/opencl.hpp. Install it (on Debian and Ubuntu: "
                      "opencl-clhpp-headers), or set CLGEMM_OPENCL_HPP_DIR.")
endif()

# Khronos's C++ bindings, held to OpenCL 1.2.
add_library(clgemm_opencl INTERFACE)
target_link_libraries(clgemm_opencl INTERFACE OpenCL::OpenCL)
target_include_directories(clgemm_opencl SYSTEM INTERFACE ${CLGEMM_OPENCL_HPP_DIR})
target_compile_definitions(
  clgemm_opencl INTERFACE CL_TARGET_OPENCL_VERSION=120 CL_HPP_TARGET_OPENCL_VERSION=120
                          CL_HPP_MINIMUM_OPENCL_VERSION=120 CL_HPP_ENABLE_EXCEPTIONS)
