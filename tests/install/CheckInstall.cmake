# Installs, moves the prefix, and uses what is there as a user would.
cmake_minimum_required(VERSION 3.22)
include(${CMAKE_CURRENT_LIST_DIR}/Common.cmake)

provide_prefix()
if(shared)
  expect("libclgemm.so[.0-9]* => [^\n]*moved prefix" ldd ${prefix}/bin/clgemm-cli)
endif()
expect("right: 0 wrong" ${prefix}/bin/clgemm-cli run -m 2 -n 2 -k 3)

list(APPEND CFLAGS -I${OPENCL_HEADERS})
if(shared)
  expect("^$" ${CC} ${CFLAGS} -std=c99 -pedantic-errors ${SOURCE}/examples/multiply.c
         -I${prefix}/include -L${prefix}/${LIBDIR} -Wl,-rpath,${prefix}/${LIBDIR} -lclgemm ${OPENCL}
         -o ${WORK}/multiply)
  expect("^58 64\n139 154\n$" ${WORK}/multiply)
endif()

set(compat "${prefix}/${LIBDIR}/clgemm/compat")
foreach(name libclblast.so libclblast.so.1 libclBLAS.so libclBLAS.so.2)
  expect("libclgemm_compat.so[.0-9]* => [^\n]*moved prefix" ldd ${compat}/${name})
  expect_no("not found" ldd ${compat}/${name})
endforeach()
file(GLOB shadowing "${prefix}/*/*cl[bB][lL]*" "${prefix}/${LIBDIR}/*cl[bB][lL]*")
if(shadowing)
  message(FATAL_ERROR "these lie outside the drop-ins' own folders: ${shadowing}")
endif()
expect("^$" ${CC} ${CFLAGS} -DCL_TARGET_OPENCL_VERSION=120 -fsyntax-only -I${prefix}/include
       -I${prefix}/include/clgemm/compat ${SOURCE}/tests/compat/unload.c)

expect("Build files have been written" ${CMAKE_COMMAND} -S ${SOURCE}/tests/install/switcher
       -B ${WORK}/switcher "-DCMAKE_PREFIX_PATH=${compat}")
run(${CMAKE_COMMAND} --build ${WORK}/switcher)
expect("libclblast.so.1 => [^\n]*moved prefix" ldd ${WORK}/switcher/switcher)
expect("^$" ${WORK}/switcher/switcher)

set(ENV{PKG_CONFIG_PATH} ${compat})
execute_process(COMMAND ${PKG_CONFIG} --cflags --libs clblast clBLAS OUTPUT_VARIABLE flags
                COMMAND_ERROR_IS_FATAL ANY)
separate_arguments(flags UNIX_COMMAND "${flags}")
expect("^$" ${CC} ${CFLAGS} -DCL_TARGET_OPENCL_VERSION=120
       ${SOURCE}/tests/install/switcher/switcher.c ${flags} -o ${WORK}/by-pkg-config)
expect("libclBLAS.so.2 => [^\n]*moved prefix" ldd ${WORK}/by-pkg-config)
expect("^$" ${WORK}/by-pkg-config)
finish()
