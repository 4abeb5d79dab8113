clgemm_add_tests(compat SOURCES clblas_test.cpp drop_in_test.cpp registry_test.cpp
                 LIBRARIES clgemm_clblast clgemm_clBLAS clgemm_compat Threads::Threads)
# Its macros and constants have short names.
set_source_files_properties(clblas_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

set(folder $<TARGET_FILE_DIR:clgemm_clblast>)
set(outside ${CMAKE_CURRENT_SOURCE_DIR}/outside.sh ${folder})

add_executable(test_unload unload.c)
target_include_directories(test_unload PRIVATE ${PROJECT_SOURCE_DIR}/include/clgemm/compat)
target_link_libraries(test_unload PRIVATE clgemm clgemm_opencl ${CMAKE_DL_LIBS})
add_dependencies(test_unload clgemm_clblast clgemm_clBLAS)
clgemm_add_command_test("compat: a C program may unload the drop-ins, and exit with no clean-up" test_unload
                        ${folder}/libclblast.so ${folder}/libclBLAS.so)

function(clgemm_add_client name headers)
  add_executable(${name} client.cpp)
  set_target_properties(${name} PROPERTIES CXX_STANDARD 11)
  target_include_directories(${name} PRIVATE ${headers} ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(${name} PRIVATE $<TARGET_LINKER_FILE:clgemm_clblast> clgemm_opencl)
  target_link_options(${name} PRIVATE LINKER:-rpath,${folder})
  add_dependencies(${name} clgemm_clblast)
endfunction()
clgemm_add_client(test_client ${PROJECT_SOURCE_DIR}/include/clgemm/compat)
clgemm_add_command_test("compat: a C++11 program for CLBlast runs with our headers" ${outside} client
                        $<TARGET_FILE:test_client>)
find_path(CLGEMM_CLBLAST_HEADERS clblast_c.h)
if(CLGEMM_CLBLAST_HEADERS)
  clgemm_add_client(test_real_client ${CLGEMM_CLBLAST_HEADERS})
  set(real_client $<TARGET_FILE:test_real_client>)
endif()
clgemm_add_command_test("compat: a program built with CLBlast's own headers runs" ${outside} client
                        ${real_client})

clgemm_add_command_test("compat: the drop-ins export only their own names" ${outside} own_symbols)
clgemm_add_command_test("compat: libclblast exports just what CLBlast's interface has" ${outside} symbols)

set(example $<TARGET_FILE:example_clblas_sgemm>)
clgemm_add_command_test("compat: the clBLAS example gives 10 everywhere" ${outside} example ${example})
clgemm_add_command_test("compat: pygpu's tests pass" WIDE ${outside} pygpu)

set(quick xaxpy xnrm2 xger xomatcopy)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS clblast_counts.txt)
file(STRINGS clblast_counts.txt rows REGEX "^x")
foreach(row IN LISTS rows)
  separate_arguments(row)
  list(GET row 0 program)
  set(wide WIDE)
  if(program IN_LIST quick)
    unset(wide)
  endif()
  clgemm_add_command_test("compat: CLBlast's test of ${program} passes" ${wide} ${outside} suite ${row})
endforeach()
