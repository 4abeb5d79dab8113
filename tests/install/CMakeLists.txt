find_package(PkgConfig REQUIRED)
add_test(NAME "install: the library and the CLI work from any prefix"
         COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR} -DSOURCE=${PROJECT_SOURCE_DIR}
                 -DWORK=${CMAKE_CURRENT_BINARY_DIR}/work -DCC=${CMAKE_C_COMPILER}
                 "-DCFLAGS=${CMAKE_C_FLAGS} -I${OpenCL_INCLUDE_DIR}" -DOPENCL=${OpenCL_LIBRARY}
                 -DLIBDIR=${CMAKE_INSTALL_LIBDIR} -DPKG_CONFIG=${PKG_CONFIG_EXECUTABLE}
                 -P ${CMAKE_CURRENT_SOURCE_DIR}/CheckInstall.cmake)

# So that clang-tidy knows how it is compiled.
add_library(test_switcher OBJECT switcher/switcher.c)
target_link_libraries(test_switcher PRIVATE clgemm_clblast clgemm_opencl)
