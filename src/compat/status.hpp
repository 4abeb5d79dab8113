// How a call of a drop-in fails. CLBlast and clBLAS give these faults the same numbers, and both
// pass OpenCL's errors on.
#pragma once

#include <clgemm/clgemm.h>

namespace clgemm::compat {

/// What an operand is called in a status. Operands are checked in this order.
enum class Name { a, b, c, x, y, scalar };

inline constexpr int invalid_dimension = -1017;
// Only CLBlast knows these three, and the name `scalar`.
inline constexpr int invalid_batch_count = -2049;
inline constexpr int no_double_precision = -2044;
inline constexpr int unknown_error = -2040;

constexpr int invalid_buffer(Name name) {
  return name == Name::scalar ? -2043 : -1022 + static_cast<int>(name);
}
constexpr int invalid_stride(Name name) { return -1016 + static_cast<int>(name); }
constexpr int buffer_too_small(Name name) {
  return name == Name::scalar ? -2042 : -1011 + static_cast<int>(name);
}

struct Refusal {
  int status;
  bool outputs_overlap = false;
};

inline void require(bool condition, int status) {
  if (!condition) throw Refusal{status};
}

inline void check_cl(cl_int code) { require(code == CL_SUCCESS, code); }

/// Throws the refusal that stands for the outcome of a native call.
void check(clgemm_status status);

/// For use in a catch block.
int status_of_exception() noexcept;

template <class Status, class Body>
Status guarded(const Body& body) noexcept try {
  body();
  return Status{};
} catch (...) {
  return static_cast<Status>(status_of_exception());
}

}  // namespace clgemm::compat
