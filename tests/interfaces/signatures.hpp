// The routines of CLBlast, clBLAS and CBLAS, called by name on one set of arguments.
#pragma once

#include "interfaces/interface.hpp"

namespace clgemm::test {

struct Array {
  cl_mem buffer;
  std::size_t offset, ld, stride = 0;
  void* data = nullptr;  ///< For the host BLAS.
};

struct Arguments {
  exercise::Spec spec;        ///< Its routine may also be "gemm".
  std::vector<Array> arrays;  ///< In the order of an Exercise's operands.
  std::span<const GemmEntry> gemm_entries = {};
  std::span<const AxpyEntry> axpy_entries = {};
  cl_command_queue* queue = nullptr;
  std::span<const cl_event> wait_for = {};
  cl_event* done = nullptr;
};

/// Returns the library's status.
using Signature = int (*)(const Arguments&);

/// Null if the interface lacks the routine in that type.
Signature find_signature(Interface::Kind kind, std::string_view routine, Type type);

}  // namespace clgemm::test
