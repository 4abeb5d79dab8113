clgemm_add_tests(
  gemm
  SOURCES amx_refusal_test.cpp
          assembly_test.cpp call_test.cpp cpu_planner_test.cpp cpu_units_test.cpp division_test.cpp
          drawn_plans_test.cpp executor_test.cpp
          facts_test.cpp gpu_cost_test.cpp matrix_test.cpp on_model.cpp planner_test.cpp proof_test.cpp
          prepare_test.cpp race_test.cpp
          scheduler_test.cpp tensor_core_planner_test.cpp
  LIBRARIES clgemm_gemm clgemm_test_devices)
target_include_directories(test_gemm PRIVATE ${PROJECT_SOURCE_DIR}/tools)
target_compile_definitions(
  test_gemm PRIVATE CLGEMM_NVPTX_BUILTINS="${CMAKE_CURRENT_SOURCE_DIR}/nvptx_builtins.cl"
                    CLGEMM_MATRIX_MODELS="${CMAKE_CURRENT_SOURCE_DIR}/matrix_models.cl"
                    CLGEMM_X86_MODEL="${CMAKE_CURRENT_SOURCE_DIR}/x86_model.cl")
