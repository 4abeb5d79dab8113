# clgemm_embed(NAME PATTERN) turns the text files that match into NAME.cpp in the current binary
# folder. NAME.hpp declares a string_view in the namespace clgemm::NAME for each.
function(clgemm_embed name pattern)
  file(GLOB sources CONFIGURE_DEPENDS ${pattern})
  set(text "#pragma once\n\n#include <string_view>\n\nnamespace clgemm::${name} {\n")
  foreach(source IN LISTS sources)
    get_filename_component(stem ${source} NAME_WE)
    string(APPEND text "extern const std::string_view ${stem};\n")
  endforeach()
  file(CONFIGURE OUTPUT ${name}.hpp CONTENT "${text}}\n")

  set(script ${CMAKE_CURRENT_FUNCTION_LIST_FILE})
  add_custom_command(
    OUTPUT ${name}.cpp
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} "-DSOURCES=${sources}" -P ${script}
    DEPENDS ${sources} ${script}
    COMMENT "Embedding ${name}"
    VERBATIM)
endfunction()

if(CMAKE_SCRIPT_MODE_FILE)
  set(text "#include \"${NAME}.hpp\"\n\nnamespace clgemm::${NAME} {\n")
  foreach(source IN LISTS SOURCES)
    get_filename_component(stem ${source} NAME_WE)
    file(READ ${source} content)
    string(APPEND text "constexpr std::string_view ${stem} = R\"text(${content})text\";\n")
  endforeach()
  file(WRITE ${NAME}.cpp "${text}}\n")
endif()
