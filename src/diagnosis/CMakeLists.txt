add_library(
  clgemm_diagnosis STATIC
  addressing.cpp
  anchors.cpp
  causes/batch_index.cpp
  causes/block_factors.cpp
  causes/epilogue.cpp
  causes/groups.cpp
  causes/integer_sums.cpp
  causes/low_precision.cpp
  causes/mix_ups.cpp
  causes/overflow.cpp
  causes/pattern.cpp
  causes/repeated_terms.cpp
  causes/scaled.cpp
  causes/scales.cpp
  causes/shifted.cpp
  causes/short_sum.cpp
  causes/unexplained.cpp
  causes/unpacking.cpp
  causes/unwritten.cpp
  causes/weighted_terms.cpp
  error_map.cpp
  examine.cpp
  explain.cpp
  inquiry.cpp
  lines.cpp
  recipe.cpp
  rounding.cpp
  scene.cpp
  side.cpp
  terms.cpp
  windows.cpp)
target_link_libraries(clgemm_diagnosis PUBLIC clgemm_reference)
target_compile_options(clgemm_diagnosis PRIVATE -ffp-contract=off)

# Apart, so that only those who present findings need JSON.
add_library(clgemm_report STATIC chart.cpp report.cpp)
target_link_libraries(clgemm_report PUBLIC clgemm_diagnosis nlohmann_json::nlohmann_json)
