# Builds consumer/verified_gemm.c as users would, and runs it.
file(COPY ${CMAKE_CURRENT_LIST_DIR}/consumer ${SOURCE}/examples/layer.cpp DESTINATION ${WORK})

set(without_tools -DCMAKE_DISABLE_FIND_PACKAGE_Catch2=ON -DCMAKE_DISABLE_FIND_PACKAGE_CLI11=ON
                  -DCMAKE_DISABLE_FIND_PACKAGE_Python=ON --no-warn-unused-cli)
set(compiler_noise "warning:|pragma message")

# The program must load libclgemm from `folder` if that is `shared`, and else not at all.
function(expect_verified_gemm program shared folder)
  expect("^product: right\nspoiled: wrong\n$" ${program})
  expect_no("libfmt" ldd ${program})
  if(NOT shared)
    expect_no("libclgemm" ldd ${program})
    return()
  endif()
  run(ldd ${program})
  string(REGEX MATCH "libclgemm\\.so\\.[0-9]+ => ([^\n]+) \\(" line "${output}")
  string(FIND "${CMAKE_MATCH_1}" "${folder}/" position)
  if(NOT position EQUAL 0)
    message(FATAL_ERROR "${program} does not load libclgemm from ${folder}:\n${output}")
  endif()
endfunction()

function(use_find_package prefix shared)
  expect_no("CMake .*Warning" ${CMAKE_COMMAND} -S consumer -B by-cmake -DCMAKE_PREFIX_PATH=${prefix}
            -DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON -DCMAKE_DISABLE_FIND_PACKAGE_nlohmann_json=ON
            ${without_tools})
  expect_no(${compiler_noise} ${CMAKE_COMMAND} --build by-cmake)
  expect_verified_gemm(${WORK}/by-cmake/verified_gemm ${shared} ${prefix})
  if(NOT STATIC_PREFIX) # That one has the library alone.
    expect("takes device.*\nroutine=gemm [^\n]* batch=1 " sh -c
           "CLGEMM_LOG=calls CLGEMM_BLAS_THRESHOLD=0 by-cmake/host_gemm 2>&1")
  endif()
endfunction()

# Further arguments go to pkg-config.
function(use_pkg_config folder shared)
  set(ENV{PKG_CONFIG_PATH} ${folder}/pkgconfig)
  expect("^${VERSION}\n$" ${PKG_CONFIG} --modversion clgemm)
  run(${PKG_CONFIG} ${ARGN} --cflags --libs clgemm)
  separate_arguments(flags UNIX_COMMAND "${output}")
  expect_no(. ${CC} ${CFLAGS} -std=c99 -Wall -pedantic consumer/verified_gemm.c ${flags}
            -Wl,-rpath,${folder} -o by-pkg-config)
  expect_verified_gemm(${WORK}/by-pkg-config ${shared} ${folder})
endfunction()
