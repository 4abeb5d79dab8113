add_library(
  clgemm_host STATIC
  arguments.cpp
  block_cache.cpp
  call.cpp
  device.cpp
  dispatch.cpp
  pipeline.cpp
  placement.cpp
  settings.cpp
  staging.cpp
  system.cpp
  tiling.cpp)
target_link_libraries(clgemm_host PUBLIC clgemm clgemm_core clgemm_opencl Threads::Threads
                                         ${CMAKE_DL_LIBS})

# Not linked with -Bsymbolic, nor with a BLAS: the program's choice of either must stand.
clgemm_add_compat_library(clgemm_blas "cblas_[sdcz]*; [sdcz]???*_" cblas.cpp fortran.cpp)
add_library(clgemm::host_blas ALIAS clgemm_blas)
target_link_libraries(clgemm_blas PRIVATE clgemm_host)
# The linker would drop it from a program that calls only LAPACK, and else might drop the BLAS behind it.
target_link_options(clgemm_blas INTERFACE LINKER:--no-as-needed)
set_target_properties(
  clgemm_blas PROPERTIES EXPORT_NAME host_blas VERSION ${PROJECT_VERSION}
                         SOVERSION ${PROJECT_VERSION_MAJOR} INSTALL_RPATH $ORIGIN)
