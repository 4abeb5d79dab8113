// Python passes what a C function takes, in the same order. A matrix is None, or takes two places:
// a View and its array.
#pragma once

#include "adapters.hpp"
#include "gemm.hpp"
#include "module.hpp"
#include "platform/function_ref.hpp"

#include <clgemm/common.hpp>

#include <nanobind/stl/array.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <span>

namespace clgemm::python {

/// Of a NumPy array that fills its stretch of memory. It lasts as long as the array.
inline std::span<std::byte> host_memory_of(nb::handle array) {
  Py_buffer buffer;
  // Without a format, which bfloat16 and fp8 lack.
  if (PyObject_GetBuffer(array.ptr(), &buffer, PyBUF_STRIDES) != 0) throw nb::python_error();
  const std::span memory(static_cast<std::byte*>(buffer.buf), static_cast<std::size_t>(buffer.len));
  PyBuffer_Release(&buffer);
  return memory;
}

class Reader {
 public:
  using Place = platform::FunctionRef<const clgemm_matrix*(const View&, nb::handle array)>;

  /// `one` is Gemm's.
  Reader(const nb::tuple& arguments, Place place, cl_mem one)
      : arguments_(arguments), place_(place), one_(one) {}

  template <class Parameter>
  Parameter read() {
    using std::is_same_v;
    if constexpr (is_same_v<Parameter, const clgemm_matrix*>) {
      return matrix();
    } else if constexpr (is_same_v<Parameter, clgemm_scales>) {
      return {matrix(), read<Index>(), read<Index>()};
    } else if constexpr (is_same_v<Parameter, Gemm>) {
      return product();
    } else if constexpr (is_same_v<Parameter, const clgemm_window*>) {
      window_ = to_c(read<Window>());
      return &window_;
    } else if constexpr (is_same_v<Parameter, clgemm_scalar>) {
      return detail::to_c(read<Scalar>());
    } else {
      return nb::cast<Parameter>(next());
    }
  }

 private:
  nb::handle next() {
    if (position_ == arguments_.size()) throw nb::index_error("too few arguments");
    return arguments_[position_++];
  }

  const clgemm_matrix* matrix() {
    const nb::handle view = next();
    return view.is_none() ? nullptr : place_(nb::cast<const View&>(view), next());
  }

  // Braces read the arguments from first to last.
  Gemm product() {
    return {read<clgemm_scalar>(),
            matrix(),
            matrix(),
            read<clgemm_scalar>(),
            matrix(),
            matrix(),
            read<clgemm_activation>(),
            read<clgemm_scales>(),
            read<clgemm_scales>(),
            matrix(),
            matrix(),
            matrix(),
            matrix(),
            one_};
  }

  const nb::tuple& arguments_;
  Place place_;
  cl_mem one_;
  std::size_t position_ = 0;
  clgemm_window window_{};
};

}  // namespace clgemm::python
