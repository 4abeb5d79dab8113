# Writes the files through which CMake and pkg-config find an installation. Their paths are relative
# to themselves, so a prefix may be moved.
include(CMakePackageConfigHelpers)

# The way between two installed folders, each of which is absolute or relative to the prefix.
function(clgemm_path_between result from to)
  cmake_path(ABSOLUTE_PATH from BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}/" NORMALIZE)
  cmake_path(ABSOLUTE_PATH to BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}/" NORMALIZE)
  cmake_path(RELATIVE_PATH to BASE_DIRECTORY ${from})
  set(${result} ${to} PARENT_SCOPE)
endfunction()

function(clgemm_write_cmake_package folder)
  get_target_property(type clgemm TYPE)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/clgemmConfig.cmake.in
                 ${folder}/clgemmConfig.cmake @ONLY)
  # The same promise as the soname makes.
  write_basic_package_version_file(${folder}/clgemmConfigVersion.cmake
                                   COMPATIBILITY SameMajorVersion)
endfunction()

function(clgemm_write_pkg_config file lib include)
  clgemm_path_between(to_headers ${lib}/pkgconfig ${include})

  # Not "Requires: OpenCL", because vendors' loaders come without a file for pkg-config.
  set(cflags [[-I${includedir}]])
  if(OpenCL_INCLUDE_DIR AND NOT OpenCL_INCLUDE_DIR IN_LIST CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES)
    string(APPEND cflags " -I\"${OpenCL_INCLUDE_DIR}\"")
  endif()
  set(libs [[-L${libdir} -lclgemm]])
  get_filename_component(loader_dir "${OpenCL_LIBRARY}" DIRECTORY)
  if(loader_dir AND NOT loader_dir IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
    string(APPEND libs " -L\"${loader_dir}\"")
  endif()
  string(APPEND libs " -lOpenCL")

  list(TRANSFORM clgemm_cxx_runtime REPLACE "^[^-/].*" "-l\\0" OUTPUT_VARIABLE runtime)
  string(JOIN " " libs_private ${runtime} -pthread)
  if(NOT BUILD_SHARED_LIBS) # With only an archive to link, --static should make no difference.
    string(APPEND libs " ${libs_private}")
  endif()
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/clgemm.pc.in ${file} @ONLY)
endfunction()

# The files of the package that a drop-in stands for.
function(clgemm_write_drop_in_package folder target lib include)
  get_target_property(package ${target} CLGEMM_PACKAGE)
  get_target_property(release ${target} CLGEMM_RELEASE)
  get_target_property(name ${target} OUTPUT_NAME)
  get_target_property(version ${target} SOVERSION)
  string(TOUPPER ${package} upper)
  clgemm_path_between(to_headers ${lib}/clgemm/compat ${include}/clgemm/compat)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/DropInConfig.cmake.in
                 ${folder}/${package}Config.cmake @ONLY)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/drop-in.pc.in ${folder}/${name}.pc @ONLY)
endfunction()
