execute_process(COMMAND ${NM} -D --defined-only ${LIBRARY} OUTPUT_VARIABLE symbols
                COMMAND_ERROR_IS_FATAL ANY)
string(REGEX REPLACE "[^\n]* clgemm_[a-z_0-9]+\n" "" foreign "${symbols}")
if(NOT symbols MATCHES " clgemm_gemm\n" OR NOT foreign STREQUAL "")
  message(FATAL_ERROR "the library exports:\n${symbols}")
endif()

execute_process(COMMAND ${OBJDUMP} -p ${LIBRARY} OUTPUT_VARIABLE headers COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "NEEDED +[^\n]+" needed "${headers}")
list(FILTER needed EXCLUDE REGEX " (lib(OpenCL|stdc\\+\\+|gcc_s|m|c|pthread|[a-z]+san)\\.so|ld-)")
if(NOT headers MATCHES "NEEDED +libOpenCL" OR needed)
  message(FATAL_ERROR "the library needs: ${needed}")
endif()
