clgemm_add_tests(
  api
  SOURCES ../support/dice.cpp
          ../support/rig.cpp
          build_test.cpp
          c_interface_test.cpp
          direct_test.cpp
          integer_test.cpp
          math_mode_test.cpp
          memory_test.cpp
          queue_test.cpp
          refusal_test.cpp
          split_k_test.cpp
          split_test.cpp
          sweep_test.cpp
          tensor_core_sweep_test.cpp
          tensor_core_test.cpp
          values_test.cpp
  LIBRARIES clgemm clgemm_opencl clgemm_reference)

add_test(NAME "api: the library exports only its own names and needs only the loader and C++"
         COMMAND ${CMAKE_COMMAND} -DLIBRARY=$<TARGET_FILE:clgemm> -DNM=${CMAKE_NM}
                 -DOBJDUMP=${CMAKE_OBJDUMP} -P ${CMAKE_CURRENT_SOURCE_DIR}/CheckLinkage.cmake)
