# Most of a file's compile time goes to the headers of the standard library, OpenCL, JSON and Catch2.
# So the files that a target has in one folder are compiled as one unit, and their file-local names
# must differ.

function(clgemm_unite_target target)
  get_target_property(base ${target} SOURCE_DIR)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  list(LENGTH sources count)
  if(count LESS 2)
    return()
  endif()
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${base})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME name)
    if(EXISTS ${source}) # Generated files stay apart.
      # Clang's analyser looks into included .cpp files only if the unit's name has this word.
      set_property(SOURCE ${source} TARGET_DIRECTORY ${target} PROPERTY UNITY_GROUP UnifiedSource_${name})
    endif()
  endforeach()
  set_target_properties(
    ${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP
                         UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
  # GCC takes an included .cpp file for a header.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
endfunction()

# clgemm_unite(FOLDER EXCEPT PATTERN) does so in a folder and below, but not in those that match.
function(clgemm_unite folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" EXCEPT "")
  get_property(targets DIRECTORY ${folder} PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    clgemm_unite_target(${target})
  endforeach()
  get_property(subfolders DIRECTORY ${folder} PROPERTY SUBDIRECTORIES)
  list(FILTER subfolders EXCLUDE REGEX ${arg_EXCEPT})
  foreach(subfolder IN LISTS subfolders)
    clgemm_unite(${subfolder} EXCEPT ${arg_EXCEPT})
  endforeach()
endfunction()
