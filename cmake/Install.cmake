# What is installed: the libraries, the CLI, the headers, and the files through which CMake and
# pkg-config find them.
include(${CMAKE_CURRENT_LIST_DIR}/PackageFiles.cmake)

# Those that find_package gives.
set(clgemm_public_targets clgemm)
if(CLGEMM_BUILD_DROP_INS)
  list(APPEND clgemm_public_targets clgemm_blas)
endif()

# clgemm_install(EXPORT_SET [OPTIONS ...]) adds the rules for the folders that the CMAKE_INSTALL_*
# variables name now. The options go to every rule.
function(clgemm_install export_set)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" OPTIONS)
  set(generated ${PROJECT_BINARY_DIR}/package/${export_set})
  set(bin ${CMAKE_INSTALL_BINDIR})
  set(lib ${CMAKE_INSTALL_LIBDIR})
  set(include ${CMAKE_INSTALL_INCLUDEDIR})

  install(TARGETS ${clgemm_public_targets} EXPORT ${export_set} DESTINATION ${lib} ${arg_OPTIONS}
          INCLUDES DESTINATION ${include})
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/clgemm DESTINATION ${include} ${arg_OPTIONS}
          PATTERN compat EXCLUDE)

  clgemm_write_cmake_package(${generated}/cmake)
  install(DIRECTORY ${generated}/cmake/ DESTINATION ${lib}/cmake/clgemm ${arg_OPTIONS})
  install(EXPORT ${export_set} NAMESPACE clgemm:: FILE clgemmTargets.cmake
          DESTINATION ${lib}/cmake/clgemm ${arg_OPTIONS})
  clgemm_write_pkg_config(${generated}/clgemm.pc ${lib} ${include})
  install(FILES ${generated}/clgemm.pc DESTINATION ${lib}/pkgconfig ${arg_OPTIONS})

  if(CLGEMM_BUILD_CLI)
    install(TARGETS clgemm-cli DESTINATION ${bin} ${arg_OPTIONS})
  endif()
  if(CLGEMM_BUILD_DROP_INS)
    install(TARGETS clgemm_compat clgemm_blas_device LIBRARY DESTINATION ${lib} ${arg_OPTIONS}
            NAMELINK_SKIP)
    install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/clgemm/compat DESTINATION ${include}/clgemm
            ${arg_OPTIONS})
    foreach(target clgemm_clblast clgemm_clBLAS)
      install(TARGETS ${target} DESTINATION ${lib}/clgemm/compat ${arg_OPTIONS})
      clgemm_write_drop_in_package(${generated}/compat ${target} ${lib} ${include})
    endforeach()
    install(DIRECTORY ${generated}/compat DESTINATION ${lib}/clgemm ${arg_OPTIONS})
  endif()
endfunction()
