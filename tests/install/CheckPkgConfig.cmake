# Uses a moved installation through pkg-config.
cmake_minimum_required(VERSION 3.22)
include(${CMAKE_CURRENT_LIST_DIR}/Common.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Consumers.cmake)

provide_prefix()
use_pkg_config(${prefix}/${LIBDIR} ${shared})
use_pkg_config(${prefix}/${LIBDIR} ${shared} --static)
expect("-l(std)?c\\+\\+" ${PKG_CONFIG} --static --libs clgemm)
finish()
