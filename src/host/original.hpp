// The function that a caller would have had without this library.
#pragma once

#include "host/symbol.hpp"
#include "platform/loader/objects.hpp"

namespace clgemm::host {

struct Original {
  void* function;  ///< Null if no library has it.
  /// The dynamic linker would have bound the caller to it. If not, another object that comes or
  /// goes may change the choice.
  bool is_bound;
};

/// `caller` is null for generated code.
Original find_original(Symbol symbol, const platform::loader::Object* caller);

}  // namespace clgemm::host
