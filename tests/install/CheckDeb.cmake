# Builds the .deb, reads what it declares, and uses its files without installing them.
cmake_minimum_required(VERSION 3.22)
include(${CMAKE_CURRENT_LIST_DIR}/Common.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Consumers.cmake)

foreach(program dpkg-deb dpkg-shlibdeps file)
  find_program(path_of_${program} ${program})
  if(NOT path_of_${program})
    skip("a .deb needs the packages dpkg-dev and file")
  endif()
endforeach()

run(sh -c [[umask 077 && exec "$0" "$@"]] ${CPACK} --config ${BUILD}/CPackConfig.cmake -B ${WORK})
file(GLOB deb ${WORK}/libclgemm_${VERSION}_*.deb)
foreach(package libc6 "libstdc\\+\\+6" libopencl1 opencl-dev opencl-c-headers)
  expect("${package}" dpkg-deb --field ${deb} Depends)
endforeach()
expect_no("fmt|json|cli11|clblas|clgemm" dpkg-deb --field ${deb} Depends)
expect("opencl-icd" dpkg-deb --field ${deb} Recommends)
expect("^activate-noawait ldconfig\n$" dpkg-deb --info ${deb} triggers)
expect("^libclgemm [0-9]+ libclgemm \\(>= ${VERSION}\\)\n" dpkg-deb --info ${deb} shlibs)
expect_no("--- [a-z]+/" dpkg-deb --contents ${deb}) # Nothing is closed to other users.

run(dpkg-deb --extract ${deb} root)
set(lib usr/lib/${ARCHITECTURE})
expect("Apache License" cat root/usr/share/doc/libclgemm/copyright)
# Every file has a name or a folder of ours, so that it shadows nothing and collides with nothing.
file(GLOB_RECURSE strays RELATIVE ${WORK}/root ${WORK}/root/*)
set(places usr/bin/clgemm-cli usr/include/clgemm/ usr/share/doc/libclgemm/ ${lib}/libclgemm
           ${lib}/clgemm/compat/ ${lib}/cmake/clgemm/ ${lib}/pkgconfig/clgemm)
list(JOIN places | places)
list(FILTER strays EXCLUDE REGEX "^(${places})")
if(strays)
  message(FATAL_ERROR "the package should not hold: ${strays}")
endif()

file(CREATE_LINK usr/lib ${WORK}/root/lib SYMBOLIC) # As on Debian. CMake may come this way.
use_find_package(${WORK}/root ${BUILT_SHARED})
use_pkg_config(${WORK}/root/${lib} ${BUILT_SHARED})

run(${CMAKE_COMMAND} -S ${SOURCE}/tests/install/switcher -B switcher
    -DCMAKE_PREFIX_PATH=${WORK}/root/${lib}/clgemm/compat)
run(${CMAKE_COMMAND} --build switcher)
expect("^$" ${WORK}/switcher/switcher)

set(ENV{LD_LIBRARY_PATH} ${WORK}/root/${lib}:$ENV{LD_LIBRARY_PATH})
expect("right: 0 wrong" ${WORK}/root/usr/bin/clgemm-cli run -m 2 -n 2 -k 3)
finish()
