// What rounding can do to the very terms of one element. docs/reference.md has the reasoning.
#pragma once

#include "reference/problem.hpp"

namespace clgemm::reference {

/// The error that may come on top of the usual one, where partial sums grow beyond the whole or
/// roundings do not cancel. It covers sums forwards and backwards, in blocks, in spans and in
/// interleaved lanes, and takes some dozens of passes over the terms.
double piled_error(const Problem& problem, Index entry, Index row, Index col);

}  // namespace clgemm::reference
