# What a release promises: its binary interface, its manual and its layers.
if(NOT CLGEMM_BUILD_PYTHON OR NOT CLGEMM_BUILD_CLI)
  clgemm_add_command_test("release: all" sh -c "echo 'skipped: needs Python and the CLI' && exit 77")
  return()
endif()

set(facts ${CMAKE_CURRENT_BINARY_DIR}/facts-$<CONFIG>.json)
configure_file(facts.json.in facts.json.in @ONLY)
file(GENERATE OUTPUT ${facts} INPUT ${CMAKE_CURRENT_BINARY_DIR}/facts.json.in)

foreach(name code commands interface layers links python_code variables)
  clgemm_add_command_test("release: ${name}" ${Python_EXECUTABLE} -B -m pytest
                          ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
  set_property(TEST "release: ${name}" APPEND
               PROPERTY ENVIRONMENT BUILD_FACTS=${facts} PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endforeach()
