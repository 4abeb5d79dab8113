# Builds the checkout's latest commit inside another project, unoptimised to save time. With
# STATIC_PREFIX the library is static, and is installed there for other tests; without, it is shared.
cmake_minimum_required(VERSION 3.22)
include(${CMAKE_CURRENT_LIST_DIR}/Common.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Consumers.cmake)

need_git_checkout()
file(COPY ${CMAKE_CURRENT_LIST_DIR}/parent DESTINATION ${WORK})

# Settings that suit the parent, and would break the library if it took them over.
set(settings -DCMAKE_UNITY_BUILD=ON)
if(STATIC_PREFIX)
  file(REMOVE_RECURSE ${STATIC_PREFIX})
  set(shared OFF)
else()
  set(shared ON)
  list(APPEND settings -DBUILD_SHARED_LIBS=ON -DCMAKE_CXX_VISIBILITY_PRESET=hidden)
  # Apart, a file that leans on another's includes does not compile.
  list(APPEND settings -DCLGEMM_UNITY=OFF)
endif()
run(${CMAKE_COMMAND} -S parent -B build -DREPOSITORY=file://${SOURCE} -DCOMMIT=${commit} ${settings}
    ${without_tools})

if(NOT DEFINED ENV{CMAKE_BUILD_PARALLEL_LEVEL})
  cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
  set(ENV{CMAKE_BUILD_PARALLEL_LEVEL} ${cores})
endif()
expect_no("pragma message" ${CMAKE_COMMAND} --build build)
expect_verified_gemm(${WORK}/build/verified_gemm ${shared} ${WORK}/build)

# The parent's settings, flags, tests and installation are as they would be without us.
expect("\nBUILD_TESTING:BOOL=ON\n.*\nCMAKE_BUILD_TYPE:STRING=\n" ${CMAKE_COMMAND} -N -L build)
expect_no("BUILD_SHARED_LIBS:BOOL|CMAKE_INSTALL_LIBDIR|CPACK" ${CMAKE_COMMAND} -N -LA build)
expect("Total Tests: 1\n" ${CMAKE_CTEST_COMMAND} --test-dir build -N)
file(TOUCH ${WORK}/consumer/verified_gemm.c)
run(${CMAKE_COMMAND} --build build --verbose)
string(REGEX MATCH "[^\n]* -c [^\n]*" command "${output}")
string(REPLACE "$ENV{CFLAGS}" "" command "${command}")
if(NOT command OR command MATCHES " -(W|f|O|D|std)")
  message(FATAL_ERROR "the parent's program was compiled with:\n${output}")
endif()
run(${CMAKE_COMMAND} --install build --prefix ${WORK}/prefix)
expect("^prefix/bin/verified_gemm\n$" find prefix ! -type d)

# Asked to, it installs the library too, and nothing of its insides.
run(${CMAKE_COMMAND} build -DCLGEMM_INSTALL=ON -DCMAKE_INSTALL_LIBDIR=${LIBDIR})
run(${CMAKE_COMMAND} --build build)
run(${CMAKE_COMMAND} --install build --prefix ${WORK}/prefix)
expect_no(. find prefix -name "libclgemm_*" -o -name compat)
if(shared)
  set(library ${WORK}/prefix/${LIBDIR}/libclgemm.so)
else()
  set(library ${WORK}/prefix/${LIBDIR}/libclgemm.a)
  file(COPY ${WORK}/prefix/ DESTINATION ${STATIC_PREFIX})
endif()
run(${CMAKE_COMMAND} -DLIBRARY=${library} -DNM=${NM} -DOBJDUMP=${OBJDUMP}
    -P ${SOURCE}/tests/api/CheckLinkage.cmake)
finish()
