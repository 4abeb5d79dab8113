// Memory and seeded values for the operands of a routine.
#pragma once

#include "exercise/routines.hpp"

namespace clgemm::exercise {

/// `number` sets its values apart from those of the other operands.
Operand make_operand(const Terms& terms, const Slot& slot, Index number);

reference::Stored stored(const Operand& operand,
                         reference::Symmetry symmetry = reference::Symmetry::none);

/// Puts the extremes, twice each, where a search does not come upon them at once.
void prepare_search(Exercise& exercise);
void prepare_rotm(Exercise& exercise);
void prepare_rotmg(Exercise& exercise);
/// Makes the triangle well conditioned, or else the solution whole.
void prepare_solve(Exercise& exercise);
void prepare_list(Exercise& exercise);

}  // namespace clgemm::exercise
