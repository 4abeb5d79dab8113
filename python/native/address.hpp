#pragma once

#include <cstdint>

namespace clgemm::python {

/// NumPy and PyOpenCL give their pointers as integers.
template <class Pointer>
Pointer pointer_at(std::uintptr_t address) {
  return reinterpret_cast<Pointer>(address);  // NOLINT(performance-no-int-to-ptr)
}

inline std::uintptr_t address_of(const void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

}  // namespace clgemm::python
