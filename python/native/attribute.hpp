#pragma once

#include "module.hpp"

namespace clgemm::python {

/// An attribute's name, made once: each call looks up a few dozen.
class Attribute {
 public:
  explicit Attribute(const char* name) : name_(PyUnicode_InternFromString(name)) {}

  nb::object operator()(nb::handle owner) const { return nb::getattr(owner, name_); }

 private:
  nb::handle name_;
};

}  // namespace clgemm::python
