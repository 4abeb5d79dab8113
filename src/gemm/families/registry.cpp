// The one list of kernel families. The planner, explanations, selftest and the tests all take it
// from here.
#include "core/text.hpp"
#include "gemm/family.hpp"

// Of plans that cost the same, that of the earlier family wins.
// clang-format off
#define CLGEMM_EACH_FAMILY(apply) \
  apply(packed_family)            \
  apply(direct_family)            \
  apply(unpacked_family)          \
  apply(decoding_family)          \
  apply(wgmma_family)             \
  apply(mma_family)               \
  apply(tall_family)              \
  apply(qmma_family)              \
  apply(ffma_family)              \
  apply(matrix_family)            \
  apply(skinny_family)            \
  apply(sliver_family)            \
  apply(tiled_family)             \
  apply(unstaged_family)          \
  apply(plain_family)
// clang-format on

namespace clgemm::engine {

#define CLGEMM_DECLARE(family) extern const Family family;
CLGEMM_EACH_FAMILY(CLGEMM_DECLARE)

std::span<const Family* const> families() {
#define CLGEMM_LIST(family) &(family),
  static constexpr std::array all{CLGEMM_EACH_FAMILY(CLGEMM_LIST)};
  return all;
}

const Family& family_named(std::string_view name) {
  std::vector<std::string_view> known;
  for (const Family* family : families()) {
    if (family->name == name) return *family;
    known.push_back(family->name);
  }
  throw Error(Status::plan_refused, formatted("there is no kernel family \"{}\"; there are {}",
                                              name, joined(known, ", ")));
}

}  // namespace clgemm::engine
