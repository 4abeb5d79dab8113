// NumPy exchanges neither bfloat16 nor fp8 by DLPack, so they pass it as unsigned integers.
#include "module.hpp"

#include <nanobind/ndarray.h>

#include <vector>

namespace clgemm::python {
namespace {

using Code = nb::dlpack::dtype_code;

/// The same memory under another type's code. It keeps `array` alive.
template <class Framework, class... Access>
nb::object with_code(const nb::ndarray<Access...>& array, Code code) {
  const std::vector<std::size_t> shape(array.shape_ptr(), array.shape_ptr() + array.ndim());
  nb::dlpack::dtype dtype = array.dtype();
  dtype.code = static_cast<std::uint8_t>(code);
  const nb::capsule owner(new nb::ndarray<Access...>(array), [](void* held) noexcept {
    delete static_cast<nb::ndarray<Access...>*>(held);
  });
  return nb::ndarray<Framework, Access...>(array.data(), shape.size(), shape.data(), owner,
                                           array.stride_ptr(), dtype)
      .cast();
}

/// With its type's code if NumPy lacks that, or else None.
template <class... Access>
nb::tuple to_numpy(const nb::ndarray<Access...>& array) {
  const nb::dlpack::dtype dtype = array.dtype();
  if (dtype.lanes != 1 || dtype.bits % 8 != 0) throw nb::type_error("its elements are packed");
  const auto code = static_cast<Code>(dtype.code);
  if (code <= Code::Float || code == Code::Complex || code == Code::Bool)
    return nb::make_tuple(with_code<nb::numpy>(array, code), nb::none());
  return nb::make_tuple(with_code<nb::numpy>(array, Code::UInt), dtype.code);
}

template <class... Access>
nb::object retyped(const nb::ndarray<Access...>& array, std::uint8_t code) {
  return with_code<nb::array_api>(array, static_cast<Code>(code));
}

}  // namespace

void bind_dlpack(nb::module_& module) {
  // Of each pair, the second takes what is read-only.
  module.def("from_dlpack", to_numpy<>).def("from_dlpack", to_numpy<nb::ro>);
  module.def("retyped", retyped<>).def("retyped", retyped<nb::ro>);
}

}  // namespace clgemm::python
