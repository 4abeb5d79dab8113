// The memory of the operands that Python passes. _operands.py describes them.
#pragma once

#include "module.hpp"
#include "view.hpp"

#include <span>

namespace clgemm::python {

/// An attribute's name, made once: each call looks up a few dozen.
class Attribute {
 public:
  explicit Attribute(const char* name) : name_(PyUnicode_InternFromString(name)) {}

  nb::object operator()(nb::handle owner) const { return nb::getattr(owner, name_); }

 private:
  nb::handle name_;
};

const View& layout_of(nb::handle operand);

/// Of a NumPy array that fills its stretch of memory. It lasts as long as the operand keeps it.
std::span<std::byte> host_memory_of(nb::handle operand);

/// The view of a PyOpenCL array.
View on_device(nb::handle operand);

}  // namespace clgemm::python
