# The drop-ins lie in a folder of their own, so that they shadow nothing by accident. What they share
# is a library too, so that a process which loads both has one registry.
function(clgemm_add_compat_library target exported)
  add_library(${target} SHARED ${ARGN})
  set(exports ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
  file(CONFIGURE OUTPUT ${exports} CONTENT "{ global: ${exported}; local: *; };\n")
  # nodelete: what is never freed stays in reach, and serves the next dlopen.
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${exports})
endfunction()

# In a static build it holds libclgemm as well, and exports that for the drop-ins to share.
clgemm_add_compat_library(clgemm_compat "_ZN6clgemm6compat*; _ZT[IS]N6clgemm6compat*; clgemm_*"
                          call.cpp lines.cpp registry.cpp routines.cpp status.cpp)
target_include_directories(clgemm_compat PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(clgemm_compat PUBLIC clgemm clgemm_opencl)
# Its interface is private, so its name changes with every release.
set_target_properties(clgemm_compat PROPERTIES SOVERSION ${PROJECT_VERSION} INSTALL_RPATH $ORIGIN)

# It stands for a `release` of a `package`, whose library has a `name` and a `version`.
function(clgemm_add_drop_in package release name version exported)
  set(target clgemm_${name})
  clgemm_add_compat_library(${target} "${exported}" ${ARGN})
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/include/clgemm/compat)
  target_link_libraries(${target} PUBLIC OpenCL::OpenCL PRIVATE clgemm_compat)
  set_target_properties(
    ${target} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${version} INSTALL_RPATH $ORIGIN/../..
                         LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/clgemm/compat)
  # For the package files that cmake/Install.cmake writes.
  set_target_properties(${target} PROPERTIES CLGEMM_PACKAGE ${package} CLGEMM_RELEASE ${release})
endfunction()

clgemm_add_drop_in(CLBlast 1.5.3 clblast 1 "CLBlast*; _ZN7clblast*" clblast.cpp clblast_tuning.cpp)
clgemm_add_drop_in(clBLAS 2.12.0 clBLAS 2 "clblas*" clblas.cpp)
