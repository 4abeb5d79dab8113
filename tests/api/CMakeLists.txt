clgemm_add_tests(
  api
  SOURCES ahead_test.cpp
          build_test.cpp
          c_interface_test.cpp
          cpu_units_test.cpp
          decoding_test.cpp
          direct_test.cpp
          integer_test.cpp
          layer_refusal_test.cpp
          layer_test.cpp
          math_mode_test.cpp
          memory_test.cpp
          prepared_test.cpp
          qmma_test.cpp
          queue_test.cpp
          refusal_test.cpp
          scaled_wgmma_test.cpp
          sliver_test.cpp
          split_k_test.cpp
          split_test.cpp
          sweep_test.cpp
          tall_test.cpp
          tensor_core_sweep_test.cpp
          tensor_core_test.cpp
          unpacked_test.cpp
          values_test.cpp
  LIBRARIES clgemm_test_rig)

add_test(NAME "api: the library exports only its own names and needs only the loader and C++"
         COMMAND ${CMAKE_COMMAND} -DLIBRARY=$<TARGET_FILE:clgemm> -DNM=${CMAKE_NM}
                 -DOBJDUMP=${CMAKE_OBJDUMP} -P ${CMAKE_CURRENT_SOURCE_DIR}/CheckLinkage.cmake)

# In the oldest standards that the headers promise, and without OpenCL's.
clgemm_add_tests(check_api SOURCES check_test.cpp LIBRARIES clgemm Threads::Threads)
set_target_properties(test_check_api PROPERTIES CXX_STANDARD 17)
add_executable(test_check_from_c check_from_c.c)
target_link_libraries(test_check_from_c PRIVATE clgemm)
add_test(NAME "check_api: a C program computes, compares and checks" COMMAND test_check_from_c)
