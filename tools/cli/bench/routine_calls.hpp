// The calls that the command line of bench --routine asks for.
#pragma once

#include "cli/bench/options.hpp"
#include "cli/json.hpp"

namespace clgemm::cli {

/// A call for each routine, type and transposition. `facts` are the device's.
std::vector<exercise::Spec> calls_of(const BenchOptions& options, const Json& facts);

/// Roughly the bytes of its largest operand.
double size_of_largest(const exercise::Spec& call);

/// Only what the routine has.
Json to_json(const exercise::Spec& call);
/// "4096x4096 left lower T"
std::string format_call(const exercise::Spec& call);

}  // namespace clgemm::cli
