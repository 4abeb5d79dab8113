// Who serves a call: the device, the caller's own BLAS, or first one and then the other.
#pragma once

#include "host/arguments.hpp"
#include "host/width.hpp"
#include "platform/function_ref.hpp"

namespace clgemm::host {

using platform::FunctionRef;

/// `caller` is the address to which the call returns. `arguments` reads them, with integers of the
/// given width. `forward` makes the very same call of another function.
void dispatch(Symbol symbol, const void* caller, FunctionRef<Arguments(Width)> arguments,
              FunctionRef<void(void* function)> forward);

}  // namespace clgemm::host
