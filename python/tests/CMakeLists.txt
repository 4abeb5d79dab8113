# Without the program cache: tests/CMakeLists.txt says why.
function(clgemm_add_pytest name)
  add_test(NAME "python: ${name}" ${ARGN}
           COMMAND ${Python_EXECUTABLE} -m pytest ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
  set_tests_properties(
    "python: ${name}"
    PROPERTIES TIMEOUT 1800 ENVIRONMENT_MODIFICATION
               "PYTHONPATH=set:${package}/..;PYTHONDONTWRITEBYTECODE=set:1;CLGEMM_CACHE_DIR=set:/dev/null")
endfunction()

foreach(name check corner_cases dlpack dtypes errors extras llama matmul operands precision processes pyopencl quantized
             recipes routines transfers)
  clgemm_add_pytest(${name})
endforeach()
# It compiles the library again.
clgemm_add_pytest(install CONFIGURATIONS wide)
# It downloads a model.
clgemm_add_pytest(smollm CONFIGURATIONS wide)
