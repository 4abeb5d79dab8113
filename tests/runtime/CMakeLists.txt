clgemm_add_tests(
  runtime
  SOURCES devices_test.cpp disk_cache_test.cpp instructions_test.cpp programs_test.cpp
          ptx_edit_test.cpp scratch_test.cpp vendors_test.cpp
  LIBRARIES clgemm_runtime clgemm_test_devices)
