// Calls of another BLAS, whose integers may have 32 bits or 64.
#pragma once

#include "host/symbol.hpp"

namespace clgemm::host {

/// An integer as it is passed by value. It fills its register or its slot of the stack, of which a
/// BLAS with narrow integers reads the lower half. Such a BLAS does the same given its address.
using Word = std::intptr_t;

/// Passes the arguments as the types that they have. Fortran's routines also take the lengths of up
/// to four strings, which any other function ignores.
template <class... Values>
void invoke(void* function, Values... values) {
  using Length = std::size_t;
  reinterpret_cast<void (*)(Values..., Length, Length, Length, Length)>(function)(values..., 1, 1,
                                                                                  1, 1);
}

/// Marks this thread's calls as those of another BLAS: the reference CBLAS calls the Fortran names,
/// and so comes back to us.
class InsideSystem {
 public:
  InsideSystem() { set_ = true; }
  InsideSystem(const InsideSystem&) = delete;
  ~InsideSystem() { set_ = was_set_; }

  static bool is_set() { return set_; }

 private:
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local bool set_ = false;
  bool was_set_ = set_;
};

/// `function` is the call's routine in that interface, for integers of either width.
void run_on_system(void* function, Interface interface, const Call& call);

}  // namespace clgemm::host
