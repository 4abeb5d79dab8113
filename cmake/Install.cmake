# Installs the library and its headers, and the files through which CMake and pkg-config find them.
include(CMakePackageConfigHelpers)

install(TARGETS clgemm EXPORT clgemm INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/clgemm TYPE INCLUDE PATTERN compat EXCLUDE)
if(CLGEMM_BUILD_DROP_INS)
  install(DIRECTORY include/clgemm/compat DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/clgemm)
endif()

set(generated ${PROJECT_BINARY_DIR}/package)
set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/clgemm)
configure_file(cmake/clgemmConfig.cmake.in ${generated}/clgemmConfig.cmake @ONLY)
# The same promise as the soname makes.
write_basic_package_version_file(${generated}/clgemmConfigVersion.cmake
                                 COMPATIBILITY SameMajorVersion)
install(EXPORT clgemm NAMESPACE clgemm:: FILE clgemmTargets.cmake DESTINATION ${config_dir})
install(FILES ${generated}/clgemmConfig.cmake ${generated}/clgemmConfigVersion.cmake
        DESTINATION ${config_dir})
