#pragma once

#include "gemm/call.hpp"

namespace clgemm::engine {

/// The call as the caller made it, in key=value pairs.
std::string log_line(const Operands& call, std::string_view plan);

}  // namespace clgemm::engine
