add_library(clgemm_exercise STATIC exercise.cpp operands.cpp routines.cpp)
target_include_directories(clgemm_exercise PUBLIC ${PROJECT_SOURCE_DIR}/tools)
target_link_libraries(clgemm_exercise PUBLIC clgemm clgemm_opencl clgemm_reference)
