# Installs, moves the prefix, and uses what is there as a user would.
function(expect pattern)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  if(NOT output MATCHES "${pattern}")
    message(FATAL_ERROR "${ARGN} printed:\n${output}")
  endif()
endfunction()

file(REMOVE_RECURSE ${WORK})
set(ENV{CLGEMM_CACHE_DIR} ${WORK}/cache)
set(ENV{CLGEMM_TUNING_FILE} /dev/null)
expect("clgemm.h" ${CMAKE_COMMAND} --install ${BUILD} --prefix ${WORK}/first)
set(prefix "${WORK}/moved prefix")
file(RENAME ${WORK}/first ${prefix})

expect("libclgemm.so[.0-9]* => [^\n]*moved prefix" ldd ${prefix}/bin/clgemm-cli)
expect("right: 0 wrong" ${prefix}/bin/clgemm-cli run -m 2 -n 2 -k 3)

separate_arguments(CFLAGS)
expect("^$" ${CC} ${CFLAGS} -std=c99 -pedantic-errors ${SOURCE}/examples/multiply.c
       -I${prefix}/include -L${prefix}/${LIBDIR} -Wl,-rpath,${prefix}/${LIBDIR} -lclgemm ${OPENCL}
       -o ${WORK}/multiply)
expect("^58 64\n139 154\n$" ${WORK}/multiply)

set(compat "${prefix}/${LIBDIR}/clgemm/compat")
foreach(name libclblast.so libclblast.so.1 libclBLAS.so libclBLAS.so.2)
  expect("libclgemm.so[.0-9]* => [^\n]*moved prefix" ldd ${compat}/${name})
endforeach()
file(GLOB shadowing "${prefix}/*/*cl[bB][lL]*")
if(shadowing)
  message(FATAL_ERROR "these lie outside the drop-ins' own folders: ${shadowing}")
endif()
expect("^$" ${CC} ${CFLAGS} -DCL_TARGET_OPENCL_VERSION=120 -fsyntax-only -I${prefix}/include
       -I${prefix}/include/clgemm/compat ${SOURCE}/tests/compat/unload.c)

expect("Build files have been written" ${CMAKE_COMMAND} -S ${SOURCE}/tests/install/switcher
       -B ${WORK}/switcher "-DCMAKE_PREFIX_PATH=${compat}")
expect("Built target switcher" ${CMAKE_COMMAND} --build ${WORK}/switcher)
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

expect("Build files have been written" ${CMAKE_COMMAND} -S ${SOURCE} -B ${WORK}/without-tests
       -DBUILD_TESTING=OFF -DCMAKE_DISABLE_FIND_PACKAGE_Catch2=ON --no-warn-unused-cli)
