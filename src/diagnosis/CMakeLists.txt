add_library(clgemm_diagnosis STATIC error_map.cpp examine.cpp survey.cpp)
target_link_libraries(clgemm_diagnosis PUBLIC clgemm_reference)
target_compile_options(clgemm_diagnosis PRIVATE -ffp-contract=off)
