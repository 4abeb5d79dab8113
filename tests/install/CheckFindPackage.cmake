# Uses a moved installation through find_package, from C and from C++.
cmake_minimum_required(VERSION 3.22)
include(${CMAKE_CURRENT_LIST_DIR}/Common.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Consumers.cmake)

provide_prefix()
use_find_package(${prefix} ${shared})

run(${CMAKE_COMMAND} by-cmake -DCXX_SOURCE=${WORK}/layer.cpp -DVERSION=${VERSION})
expect_no(${compiler_noise} ${CMAKE_COMMAND} --build by-cmake)
expect("^0 16\n0 25\n$" ${WORK}/by-cmake/cxx_program)

expect_failure("has no clgemm::sparse" ${CMAKE_COMMAND} by-cmake -DCOMPONENTS=sparse)
expect_failure("compatible with requested version" ${CMAKE_COMMAND} by-cmake -DVERSION=99)
finish()
