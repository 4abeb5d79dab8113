// Who serves a call: the device, the system's BLAS, or first one and then the other.
#pragma once

#include "host/arguments.hpp"
#include "host/system.hpp"

#include <functional>

namespace clgemm::host {

/// `forward` makes the very same call of another function.
void dispatch(Interface interface, const Arguments& arguments,
              const std::function<void(void* function)>& forward);

/// `values` are the parameters of the exported function.
template <class... Values>
void serve(Interface interface, const Arguments& arguments, Values... values) {
  const auto forward = [&](void* function) { invoke(function, values...); };
  dispatch(interface, arguments, std::cref(forward));
}

}  // namespace clgemm::host
