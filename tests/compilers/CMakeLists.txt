# What the vendors' compilers make of the programs that each recorded device would get.
add_executable(list_programs gemm_programs.cpp list_programs.cpp routine_programs.cpp)
target_include_directories(list_programs PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(list_programs PRIVATE clgemm_routines nlohmann_json::nlohmann_json)
target_compile_options(list_programs PRIVATE $<$<CONFIG:Release>:-O1>)

if(NOT CLGEMM_BUILD_PYTHON OR CLGEMM_SANITIZE)
  return()
endif()

clgemm_add_command_test(
  "compilers: listings are counted rightly" ${Python_EXECUTABLE} -B -m pytest -p no:cacheprovider
  ${CMAKE_CURRENT_SOURCE_DIR}/test_listings.py)

# The further arguments are check.py's, and may end with WIDE.
function(clgemm_check_compiler title device)
  clgemm_add_command_test(
    "compilers: ${title}" ${Python_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/check.py
    $<TARGET_FILE:list_programs> ${CMAKE_CURRENT_BINARY_DIR}/cache
    ${PROJECT_SOURCE_DIR}/devices/${device}.json ${ARGN})
  set_tests_properties("compilers: ${title}" PROPERTIES TIMEOUT 7200)
endfunction()

clgemm_check_compiler("a slice has no private memory under Mesa" mali_g610 --mesa llvmpipe --slice)

file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/devices/*.json)
list(FILTER files EXCLUDE REGEX "/xeon_[^/]*$") # These checks are of GPUs.
foreach(file ${files})
  get_filename_component(device ${file} NAME_WE)
  # The makers of these publish no compiler, so Mesa's stands in.
  if(device MATCHES "^adreno")
    set(drivers llvmpipe freedreno)
  elseif(device MATCHES "^apple")
    set(drivers llvmpipe asahi)
  elseif(device MATCHES "^mali")
    set(drivers llvmpipe zink)
  else()
    set(drivers "")
    clgemm_check_compiler("${device} with its maker's" ${device} WIDE)
  endif()
  foreach(driver ${drivers})
    clgemm_check_compiler("${device} with Mesa's ${driver}" ${device} --mesa ${driver} WIDE)
  endforeach()
endforeach()
