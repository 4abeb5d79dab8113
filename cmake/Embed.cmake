# clgemm_embed(NAME PATTERN) turns the text files that match into NAME.hpp in the current binary
# folder, with a string_view in the namespace clgemm::NAME for each.
function(clgemm_embed name pattern)
  file(GLOB sources CONFIGURE_DEPENDS ${pattern})
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_FILE})
  add_custom_command(
    OUTPUT ${name}.hpp
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} "-DSOURCES=${sources}" -P ${script}
    DEPENDS ${sources} ${script}
    COMMENT "Embedding ${name}"
    VERBATIM)
endfunction()

if(CMAKE_SCRIPT_MODE_FILE)
  set(text "// Generated from ${NAME}.\n#pragma once\n\n#include <string_view>\n\n")
  string(APPEND text "namespace clgemm::${NAME} {\n")
  foreach(source IN LISTS SOURCES)
    get_filename_component(stem ${source} NAME_WE)
    file(READ ${source} content)
    string(APPEND text "inline constexpr std::string_view ${stem} = R\"text(${content})text\";\n")
  endforeach()
  file(WRITE ${NAME}.hpp "${text}}\n")
endif()
