// The operands of a list of calls, whose entries differ in their offsets.
#pragma once

#include "blas/steps.hpp"

namespace clgemm::blas {

struct ListOperand {
  View view;  ///< Plain, and past check_matrix().
  /// What an entry adds to the view's offset. Nothing, if that entry leaves the operand alone.
  std::function<std::optional<Index>(std::size_t entry)> offset;
};

/// In place of Steps::claim(), for `count` entries. Throws unless each view has a batch of 1, lies
/// inside its buffer in every entry, and no output overlaps another or an input.
void claim_list(Steps& steps, std::size_t count, const ListOperand& output, Access access,
                const ListOperand& input, const ListOperand& second_input = {});

/// The error, with the entry of the list that caused it.
Error in_entry(const Error& error, std::size_t entry);

}  // namespace clgemm::blas
