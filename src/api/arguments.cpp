#include "api/arguments.hpp"

#include "core/text.hpp"

namespace clgemm::api {

Structure read_structure(std::uint32_t flags, Band band, const char* name) {
  const auto has = [&](std::uint32_t bits) { return (flags & bits) == bits; };
  const auto forbid = [&](bool found, const char* what) {
    if (found) runtime::refuse(Status::invalid_argument, {name}, formatted("the view {}", what));
  };
  forbid(has(CLGEMM_LOWER | CLGEMM_UPPER), "is both lower and upper");
  forbid(has(CLGEMM_BANDED | CLGEMM_PACKED), "is both banded and packed");
  forbid(!has(CLGEMM_BANDED) && (band.below != 0 || band.above != 0),
         "counts diagonals, but lacks CLGEMM_BANDED");
  return {has(CLGEMM_LOWER)   ? Triangle::lower
          : has(CLGEMM_UPPER) ? Triangle::upper
                              : Triangle::both,
          has(CLGEMM_UNIT_DIAGONAL), has(CLGEMM_PACKED),
          has(CLGEMM_BANDED) ? std::optional(band) : std::nullopt};
}

void check_wait_list(const cl_event* events, std::size_t count) {
  if (count > 0) required(events, "wait_for");
  for (std::size_t i = 0; i < count; ++i) {
    if (events[i] == nullptr)
      throw Error(Status::invalid_argument, formatted("event {} of the wait list is null", i));
  }
}

}  // namespace clgemm::api
