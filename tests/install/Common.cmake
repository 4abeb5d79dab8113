# What the scripts of this folder share. Each works in WORK, a new folder outside the checkout, and
# leaves it behind only if it fails.
include(${FACTS})
execute_process(COMMAND mktemp -d -t clgemm-test.XXXXXX OUTPUT_VARIABLE WORK
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
file(REAL_PATH ${WORK} WORK)

set(ENV{LC_ALL} C)
set(ENV{CLGEMM_CACHE_DIR} ${BUILD}/tests/cache)
set(ENV{CLGEMM_TUNING_FILE} /dev/null)
set(ENV{CC} ${CC})
set(ENV{CXX} ${CXX})
set(ENV{CFLAGS} "${CFLAGS}")
set(ENV{CXXFLAGS} "${CXXFLAGS}")
string(REPLACE "Ninja Multi-Config" Ninja GENERATOR ${GENERATOR})
set(ENV{CMAKE_GENERATOR} ${GENERATOR})
string(JOIN : search_path ${SEARCH_PATH} $ENV{CMAKE_PREFIX_PATH})
set(ENV{CMAKE_PREFIX_PATH} "${search_path}")
unset(ENV{CMAKE_BUILD_TYPE})
unset(ENV{CMAKE_EXPORT_COMPILE_COMMANDS})
unset(ENV{DESTDIR})
separate_arguments(CFLAGS UNIX_COMMAND "${CFLAGS}")

macro(finish)
  file(REMOVE_RECURSE ${WORK})
  return()
endmacro()

macro(skip reason)
  message("skipped: ${reason}")
  finish()
endmacro()

# Runs a command that must succeed, and leaves its standard output in `output`.
function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${WORK} RESULT_VARIABLE status
                  OUTPUT_VARIABLE output ERROR_VARIABLE errors)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "${ARGN} ended with ${status}:\n${output}${errors}")
  endif()
  set(output "${output}" PARENT_SCOPE)
  set(errors "${errors}" PARENT_SCOPE)
endfunction()

function(expect pattern)
  run(${ARGN})
  if(NOT output MATCHES "${pattern}")
    message(FATAL_ERROR "${ARGN} did not print \"${pattern}\", but:\n${output}")
  endif()
endfunction()

# Runs a command that must succeed, with nothing on either stream that matches.
function(expect_no pattern)
  run(${ARGN})
  if("${output}${errors}" MATCHES "${pattern}")
    message(FATAL_ERROR "${ARGN} printed \"${CMAKE_MATCH_0}\" in:\n${output}${errors}")
  endif()
endfunction()

function(expect_failure pattern)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${WORK} RESULT_VARIABLE status
                  OUTPUT_QUIET ERROR_VARIABLE errors)
  string(REGEX REPLACE "[ \n]+" " " errors "${errors}") # CMake wraps its messages.
  if(status EQUAL 0 OR NOT errors MATCHES "${pattern}")
    message(FATAL_ERROR "${ARGN} did not fail with \"${pattern}\", but:\n${errors}")
  endif()
endfunction()

# Sets `commit` to the checkout's, or skips the test.
macro(need_git_checkout)
  execute_process(COMMAND ${GIT} -C ${SOURCE} rev-parse HEAD OUTPUT_VARIABLE commit
                  OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE git_status ERROR_QUIET)
  if(NOT EXISTS ${SOURCE}/.git OR NOT git_status EQUAL 0)
    skip("FetchContent needs git, and the source as a git checkout")
  endif()
endmacro()

# Puts an installation at `prefix`, where it was not installed: the one in STATIC_PREFIX if that is
# set, or else this build. `shared` tells its kind.
macro(provide_prefix)
  set(prefix "${WORK}/moved prefix")
  if(STATIC_PREFIX)
    need_git_checkout()
    file(COPY ${STATIC_PREFIX}/ DESTINATION ${prefix})
    set(shared OFF)
  else()
    run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${WORK}/first)
    file(RENAME ${WORK}/first ${prefix})
    set(shared ${BUILT_SHARED})
  endif()
endmacro()
