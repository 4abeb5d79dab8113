# Sets CPack up to build one .deb of all that was built.

# The package has install rules of its own, so that it follows Debian's layout whatever prefix and
# folders this build was configured with.
function(clgemm_install_for_debian)
  set(CMAKE_INSTALL_BINDIR bin)
  set(CMAKE_INSTALL_INCLUDEDIR include)
  string(JOIN / CMAKE_INSTALL_LIBDIR lib ${CMAKE_LIBRARY_ARCHITECTURE})
  set(options COMPONENT deb EXCLUDE_FROM_ALL)
  clgemm_install(clgemm_deb OPTIONS ${options})
  install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/libclgemm RENAME copyright
          ${options})

  set(control ${PROJECT_BINARY_DIR}/package/control)
  file(CONFIGURE OUTPUT ${control}/triggers CONTENT "activate-noawait ldconfig\n")
  # What packages that link ours come to depend on. CPack's own list would name the drop-ins too.
  list(TRANSFORM clgemm_public_targets REPLACE ".+"
       "lib\\0 ${PROJECT_VERSION_MAJOR} libclgemm (>= ${PROJECT_VERSION})\n" OUTPUT_VARIABLE lines)
  string(CONCAT shlibs ${lines})
  file(CONFIGURE OUTPUT ${control}/shlibs CONTENT "${shlibs}")
  set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${control}/shlibs ${control}/triggers PARENT_SCOPE)
endfunction()
clgemm_install_for_debian()

set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} ${PROJECT_NAME} deb /)
set(CPACK_PACKAGING_INSTALL_PREFIX /usr)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/\\.git(/|$)" "^${PROJECT_SOURCE_DIR}/build[^/]*/")
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/OpenPermissions.cmake)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_PACKAGE_NAME libclgemm)
set(CPACK_PACKAGE_CONTACT "The libclgemm project" CACHE STRING "The maintainer of the .deb")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "BLAS for any OpenCL device")
set(CPACK_PACKAGE_DESCRIPTION
    "A C and C++ library that generates kernels for BLAS levels 1 to 3, and builds
them at run time for any OpenCL 1.2 device. This package includes the headers,
and the files for CMake and pkg-config.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libs)

# dpkg-shlibdeps adds what the binaries need. These are for compiling and linking a program.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ocl-icd-opencl-dev | opencl-dev, opencl-c-headers | opencl-headers")
if(NOT BUILD_SHARED_LIBS)
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", g++ | libstdc++-dev")
endif()
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd")
include(CPack)
