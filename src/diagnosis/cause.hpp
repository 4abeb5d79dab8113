// What explains a wrong result.
#pragma once

#include <array>
#include <string>
#include <string_view>

namespace clgemm::diagnosis {

/// In the order of the C interface's numbers.
enum class CauseId {
  swapped_operands,
  transposed,
  layout,
  unwritten,
  short_sum,
  scaled,
  shifted,
  pattern,
  low_precision,
  unexplained,
  epilogue,
  repeated_terms,
  nibble_order,
  zero_point,
  scales,
  saturation,
  wrong_group
};

/// "swapped-operands", and so on. The text ends in a null character and is never freed.
constexpr std::string_view name_of(CauseId id) {
  constexpr std::array names{"swapped-operands", "transposed",  "layout",   "unwritten",
                             "short-sum",        "scaled",      "shifted",  "pattern",
                             "low-precision",    "unexplained", "epilogue", "repeated-terms",
                             "nibble-order",     "zero-point",  "scales",   "saturation",
                             "wrong-group"};
  return names.at(static_cast<std::size_t>(id));
}

struct Cause {
  CauseId id = CauseId::unexplained;
  double share = 0;      ///< Of the wrong elements, that it explains.
  std::string evidence;  ///< What the numbers show, in whole sentences.
  std::string advice;    ///< What to look at in the kernel, likewise.
};

}  // namespace clgemm::diagnosis
