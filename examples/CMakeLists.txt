# The oldest standards that the public headers promise.
add_executable(example_multiply multiply.c)
add_executable(example_layer layer.cpp)
set_target_properties(example_multiply example_layer PROPERTIES C_STANDARD 99 CXX_STANDARD 17)
target_link_libraries(example_multiply PRIVATE clgemm::clgemm)
target_link_libraries(example_layer PRIVATE clgemm::clgemm)
