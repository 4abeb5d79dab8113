# Puts each block of CMake in the manual into a project that has a `program`. Those that fetch the
# library get the checkout and are only configured, since CheckFetchContent builds it.
cmake_minimum_required(VERSION 3.22)
include(${CMAKE_CURRENT_LIST_DIR}/Common.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Consumers.cmake)

file(GLOB pages ${SOURCE}/README.md ${SOURCE}/docs/*.md)
foreach(page IN LISTS pages)
  file(READ ${page} text)
  string(REGEX MATCHALL "```cmake\n[^`]+" found "${text}")
  list(APPEND blocks ${found})
endforeach()
if(NOT blocks)
  message(FATAL_ERROR "the manual has no block of CMake")
endif()
list(REMOVE_DUPLICATES blocks)
list(TRANSFORM blocks REPLACE "```cmake\n" "")

provide_prefix()
foreach(block IN LISTS blocks)
  file(REMOVE_RECURSE ${WORK}/build)
  file(WRITE ${WORK}/CMakeLists.txt "cmake_minimum_required(VERSION 3.22)\nproject(reader C)\n"
                                    "add_executable(program consumer/verified_gemm.c)\n${block}")
  expect_no("CMake .*Warning" ${CMAKE_COMMAND} -S . -B build -DCMAKE_PREFIX_PATH=${prefix}
            -DFETCHCONTENT_SOURCE_DIR_CLGEMM=${SOURCE} ${without_tools})
  if(NOT block MATCHES FetchContent)
    run(${CMAKE_COMMAND} --build build)
    expect_verified_gemm(${WORK}/build/program ${shared} ${prefix})
  endif()
endforeach()
finish()
