# Two libraries: libclgemm_blas, which programs load and which needs only the C library, and its
# device part, which it loads when a call is to go there.

# No exceptions: one that a program's xerbla throws passes through without a runtime of ours.
add_library(clgemm_host STATIC arguments.cpp call.cpp gain.cpp settings.cpp system.cpp width.cpp)
target_link_libraries(clgemm_host PUBLIC clgemm_core clgemm_bare_platform)
target_compile_options(clgemm_host PRIVATE -fno-exceptions)

add_library(clgemm_host_device STATIC device/block_cache.cpp device/pipeline.cpp
                                      device/placement.cpp device/staging.cpp device/tiling.cpp)
target_link_libraries(clgemm_host_device PUBLIC clgemm_host clgemm_opencl)

# The Python package needs only the pipeline.
if(NOT CLGEMM_BUILD_DROP_INS)
  return()
endif()

# Whatever either takes from the C++ runtime is its own copy, which its exports hide.
add_library(clgemm_own_runtime INTERFACE)
target_link_options(clgemm_own_runtime INTERFACE LINKER:--as-needed)
if(NOT CLGEMM_SANITIZE)
  include(CheckLinkerFlag)
  check_linker_flag(CXX -static-libstdc++ CLGEMM_HAS_STATIC_RUNTIME)
  if(CLGEMM_HAS_STATIC_RUNTIME)
    target_link_options(clgemm_own_runtime INTERFACE -static-libstdc++)
  endif()
  target_link_options(clgemm_own_runtime INTERFACE -static-libgcc)
endif()

# It holds all of libclgemm, since libclgemm.so would bring the system's C++ runtime. Its interface
# is private, so its name changes with every release.
clgemm_add_compat_library(clgemm_blas_device clgemm_run_on_device device/device.cpp)
target_link_libraries(clgemm_blas_device PRIVATE clgemm_host_device clgemm_api clgemm_own_runtime)
# With a path of its own it is spared the program's, where conda has an OpenCL loader that knows
# nothing of the system's drivers.
set_target_properties(
  clgemm_blas_device PROPERTIES SOVERSION ${PROJECT_VERSION} INSTALL_RPATH $ORIGIN
                                INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)

# Not linked with -Bsymbolic, nor with a BLAS: the program's choice of either must stand.
clgemm_add_compat_library(clgemm_blas "cblas_[sdcz]*; [sdcz]???*_" cblas.cpp device_part.cpp
                          dispatch.cpp fortran.cpp original.cpp route.cpp)
add_library(clgemm::host_blas ALIAS clgemm_blas)
add_dependencies(clgemm_blas clgemm_blas_device)
target_link_libraries(clgemm_blas PRIVATE clgemm_host clgemm_loader clgemm_own_runtime)
target_compile_options(clgemm_blas PRIVATE -fno-exceptions)
target_compile_definitions(clgemm_blas
                           PRIVATE CLGEMM_DEVICE_PART="$<TARGET_SONAME_FILE_NAME:clgemm_blas_device>")
# The linker would drop it from a program that calls only LAPACK, and else might drop the BLAS behind it.
target_link_options(clgemm_blas INTERFACE LINKER:--no-as-needed)
set_target_properties(clgemm_blas PROPERTIES EXPORT_NAME host_blas VERSION ${PROJECT_VERSION}
                                             SOVERSION ${PROJECT_VERSION_MAJOR})
