// The operands of a list of calls, whose entries differ in their offsets.
#pragma once

#include "blas/steps.hpp"

namespace clgemm::blas {

struct ListOperand {
  struct Place {
    Index offset;  ///< What the entry adds to the view's.
    std::size_t entry;
  };

  ListOperand() = default;
  /// `offset_in` gives nothing for an entry that leaves the operand alone.
  ListOperand(const View& its_view, std::size_t count, const auto& offset_in) : view(its_view) {
    places.resize(count);
    std::size_t used = 0;
    for (std::size_t entry = 0; entry < count; ++entry) {
      if (const std::optional<Index> offset = offset_in(entry)) places[used++] = {*offset, entry};
    }
    places.resize(used);
  }

  View view;  ///< Plain, and past check_matrix().
  std::vector<Place> places;
};

/// In place of Steps::claim(). Throws unless each view has a batch of 1, lies
/// inside its buffer in every entry, and no output overlaps another or an input.
void claim_list(Steps& steps, ListOperand output, Access access, ListOperand input,
                ListOperand second_input = {});

/// The error, with the entry of the list that caused it.
Error in_entry(const Error& error, std::size_t entry);

}  // namespace clgemm::blas
