// The BLAS that the program would have called without this library.
#pragma once

#include "host/call.hpp"

namespace clgemm::host {

enum class Interface { fortran, cblas };

/// Such as "dgemm_" or "cblas_dgemm".
std::string symbol_of(Interface interface, Routine routine, Type type);

/// Null if no library has it. This takes no lock of ours, so a forked child may call it.
void* system_function(Interface interface, Routine routine, Type type);

/// Passes the arguments as the types that they have. Fortran's routines also take the lengths of up
/// to four strings, which any other function ignores.
template <class... Values>
void invoke(void* function, Values... values) {
  using Length = std::size_t;
  reinterpret_cast<void (*)(Values..., Length, Length, Length, Length)>(function)(values..., 1, 1,
                                                                                  1, 1);
}

/// False, with nothing done, if no library has the Fortran routine.
[[nodiscard]] bool run_on_system(const Call& call);

}  // namespace clgemm::host
