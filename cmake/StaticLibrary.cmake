# The libraries that C++ code needs and a C compiler does not link, such as stdc++ and m.
set(clgemm_cxx_runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(REMOVE_ITEM clgemm_cxx_runtime ${CMAKE_C_IMPLICIT_LINK_LIBRARIES})
list(REMOVE_DUPLICATES clgemm_cxx_runtime)

# The archives that a target links, directly or through others, among those that we build.
function(clgemm_find_archives result target)
  set(archives)
  get_property(libraries TARGET ${target} PROPERTY LINK_LIBRARIES)
  list(FILTER libraries INCLUDE REGEX "^clgemm_")
  foreach(library IN LISTS libraries)
    get_target_property(type ${library} TYPE)
    if(type STREQUAL "STATIC_LIBRARY")
      clgemm_find_archives(below ${library})
      list(APPEND archives ${library} ${below})
    endif()
  endforeach()
  list(REMOVE_DUPLICATES archives)
  set(${result} ${archives} PARENT_SCOPE)
endfunction()

# clgemm_add_static_library(NAME EXPORTS PATTERN OBJECTS TARGET) links an object library and its
# archives into one object, in which only the names that match stay global, and archives that.
#
# An ordinary archive would share its inline functions with the program, and the linker would keep
# one copy of each. That breaks a program which has fmt, nlohmann-json or CL/opencl.hpp in another
# version or with other macros: without CL_HPP_ENABLE_EXCEPTIONS, say, our errors would vanish.
function(clgemm_add_static_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "EXPORTS;OBJECTS" "")
  if(NOT CMAKE_LINKER OR NOT CMAKE_OBJCOPY)
    message(FATAL_ERROR "A static libclgemm needs ld and objcopy (on Debian and Ubuntu: binutils).")
  endif()
  clgemm_find_archives(archives ${arg_OBJECTS})
  list(TRANSFORM archives REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE files)
  set(objects $<TARGET_OBJECTS:${arg_OBJECTS}>)
  set(linked ${CMAKE_CURRENT_BINARY_DIR}/${name}$<CONFIG>.o)
  add_custom_command(
    OUTPUT ${linked}
    COMMAND ${CMAKE_LINKER} -r -o ${linked}.open ${objects} --start-group ${files} --end-group
    # Without their groups, the sections of inline functions are not discarded as duplicates.
    COMMAND ${CMAKE_OBJCOPY} --remove-section=.group --wildcard --keep-global-symbol=${arg_EXPORTS}
            ${linked}.open ${linked}
    COMMAND ${CMAKE_COMMAND} -E rm ${linked}.open
    DEPENDS ${arg_OBJECTS} ${objects} ${archives}
    COMMENT "Linking ${name} into one object"
    COMMAND_EXPAND_LISTS VERBATIM)

  add_library(${name} STATIC ${linked})
  # As C with its runtime spelled out, it also links in a project that has not enabled C++.
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
  foreach(library IN LISTS clgemm_cxx_runtime)
    target_link_libraries(${name} INTERFACE $<$<NOT:$<LINK_LANGUAGE:CXX>>:${library}>)
  endforeach()
endfunction()
