# The package is laid out in this folder's build folder, so that PYTHONPATH can point there.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind CONFIG QUIET)
if(NOT nanobind_FOUND)
  message(FATAL_ERROR "The Python module needs nanobind: ${Python_EXECUTABLE} -m pip install nanobind")
endif()

set(package ${CMAKE_CURRENT_BINARY_DIR}/clgemm)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map)

nanobind_add_module(
  clgemm_python NB_STATIC NB_DOMAIN clgemm NB_SUPPRESS_WARNINGS
  native/adapters.cpp
  native/batches.cpp
  native/call.cpp
  native/check.cpp
  native/devices.cpp
  native/dlpack.cpp
  native/gemm.cpp
  native/module.cpp
  native/prepared.cpp
  native/pyopencl.cpp
  native/queue.cpp
  native/routines.cpp
  native/signature.cpp
  native/transfers.cpp
  native/view.cpp)
target_link_libraries(clgemm_python PRIVATE clgemm_host_device clgemm::clgemm clgemm_opencl clgemm_platform)
target_link_options(clgemm_python PRIVATE LINKER:--version-script=${exports})
set_target_properties(clgemm_python PROPERTIES OUTPUT_NAME _native LINK_DEPENDS ${exports}
                                               LIBRARY_OUTPUT_DIRECTORY $<1:${package}>)
# nanobind's own sources are not held to this project's warnings.
get_directory_property(targets BUILDSYSTEM_TARGETS)
list(FILTER targets INCLUDE REGEX ^nanobind)
foreach(target IN LISTS targets)
  target_compile_options(${target} PRIVATE -w)
endforeach()

install(TARGETS clgemm_python LIBRARY DESTINATION clgemm COMPONENT python EXCLUDE_FROM_ALL)

file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS clgemm/*.py clgemm/*.pyi clgemm/py.typed)
foreach(source IN LISTS sources)
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} COPY_ON_ERROR SYMBOLIC)
endforeach()

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
