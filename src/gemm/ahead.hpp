// Builds the programs of a list of products before their first use.
#pragma once

#include "gemm/engine.hpp"
#include "runtime/executor.hpp"

namespace clgemm::engine {

/// A call that is still to be made. Its buffers may be null.
struct Foreseen {
  Operands operands;
  std::string_view forced;
};

/// `call` gives each of so many, as often as it is asked. An Error names the one at fault.
void build_ahead(Engine& engine, runtime::Executor& executor, const DeviceFacts& device,
                 std::size_t count, const std::function<Foreseen(std::size_t)>& call);

}  // namespace clgemm::engine
