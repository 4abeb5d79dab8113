#include "arrays.hpp"

#include "address.hpp"

#include <clgemm/types.hpp>

namespace clgemm::python {
namespace {

nb::object array_of(nb::handle operand) {
  static const Attribute array("array");
  return array(operand);
}

}  // namespace

const View& layout_of(nb::handle operand) {
  static const Attribute layout("layout");
  return nb::cast<const View&>(layout(operand));
}

std::span<std::byte> host_memory_of(nb::handle operand) {
  Py_buffer buffer;
  // Without a format, which bfloat16 and fp8 lack.
  if (PyObject_GetBuffer(array_of(operand).ptr(), &buffer, PyBUF_STRIDES) != 0)
    throw nb::python_error();
  const std::span memory(static_cast<std::byte*>(buffer.buf), static_cast<std::size_t>(buffer.len));
  PyBuffer_Release(&buffer);
  return memory;
}

View on_device(nb::handle operand) {
  static const Attribute base_data("base_data"), offset("offset"), int_ptr("int_ptr");
  const View& layout = layout_of(operand);
  const nb::object array = array_of(operand), data = base_data(array);
  cl_mem buffer = nullptr;
  try {
    if (!data.is_none()) buffer = pointer_at<cl_mem>(nb::cast<std::uintptr_t>(int_ptr(data)));
  } catch (const nb::python_error&) {
    throw Error(
        Status::invalid_buffer,
        layout.name + ": its memory is not a buffer; shared virtual memory is not supported",
        layout.name);
  }
  return layout.at(buffer, nb::cast<Index>(offset(array)));
}

}  // namespace clgemm::python
