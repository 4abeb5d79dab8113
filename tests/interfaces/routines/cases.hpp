// A call of every routine, made through each interface.
#pragma once

#include "interfaces/interface.hpp"

namespace clgemm::test {

using exercise::Data;
using exercise::Exercise;
using Call = exercise::Spec;

/// The call to make of each routine. It need not name that routine.
using Calls = std::function<Call(std::string_view routine)>;

inline Calls always(const Call& call) {
  return [=](std::string_view) { return call; };
}

inline const Call small{
    .m = 7, .n = 7, .k = 5, .below = 2, .above = 2, .offset = 1, .alpha = 2, .beta = -1};

/// Large enough to take several launches, where the routine has them.
Call large(std::string_view routine);

inline const Interfaces native_alone{{Interface::native}};

/// Adds a GPU's kernels, which are slow to build on a CPU, for one routine of each pattern.
Interfaces with_groups(Interfaces ways);

/// A refusal is noted, and the other routines still run.
void for_each_case(const Interfaces& ways, const Calls& calls,
                   const std::function<void(const Interface&, const Call&)>& test);

void check_each_case(const Rig& rig, const Calls& calls, const Interfaces& ways = all_interfaces);

/// Whether the operand's buffer is as it was uploaded.
bool holds(const Rig& rig, const exercise::Operand& operand);

/// The call's Error. It must leave every operand as it was.
Error refusal_of(const Interface& way, const Rig& rig, Exercise call);

}  // namespace clgemm::test
