add_library(clgemm_diagnosis STATIC error_map.cpp examine.cpp survey.cpp)
target_link_libraries(clgemm_diagnosis PUBLIC clgemm_reference)
target_compile_options(clgemm_diagnosis PRIVATE -ffp-contract=off)

# Apart, so that only those who present findings need JSON.
add_library(clgemm_report STATIC chart.cpp report.cpp)
target_link_libraries(clgemm_report PUBLIC clgemm_diagnosis nlohmann_json::nlohmann_json)
