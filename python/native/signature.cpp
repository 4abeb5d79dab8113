// Tells calls that are alike but for their memory, alpha and beta. _recipes.py has the purpose.
#include "attribute.hpp"
#include "platform/process.hpp"

#include <nanobind/stl/string.h>

namespace clgemm::python {
namespace {

/// As in _recipes.py.
enum class Kind { unknown, plain, host_array, device_array, view, tuple, queue };

class Signature {
 public:
  explicit Signature(nb::handle kinds) : kinds_(kinds) {}

  /// These two return false for a call that has no signature.
  bool add(nb::handle value) {
    key_.append(value.type());
    switch (static_cast<Kind>(nb::cast<int>(kinds_[value.type()]))) {
      case Kind::plain: key_.append(value); return true;
      case Kind::host_array: return add_host_array(value);
      case Kind::device_array: return add_device_array(value);
      case Kind::view: return add_view(value);
      case Kind::tuple: key_.append(nb::len(value)); return add_each(nb::borrow<nb::tuple>(value));
      case Kind::queue: return add_queue(value);
      case Kind::unknown: break;
    }
    return false;
  }

  bool add_keyword(nb::handle name, nb::handle value) {
    key_.append(name);
    const auto is = [&](const char* word) {
      return PyUnicode_CompareWithASCIIString(name.ptr(), word) == 0;
    };
    double number = 0;
    if (!(PyFloat_CheckExact(value.ptr()) || PyLong_CheckExact(value.ptr())) ||
        !(is("alpha") || is("beta")) || !nb::try_cast(value, number))
      return add(value);
    key_.append(number == 0);
    variables_.append(value);
    return true;
  }

  bool add_each(const nb::tuple& values) {
    for (const nb::handle value : values) {
      if (!add(value)) return false;
    }
    return true;
  }

  nb::tuple result() {
    if (queue_.is_none()) key_.append(platform::environment("CLGEMM_DEVICE"));
    return nb::make_tuple(nb::tuple(key_), variables_, queue_);
  }

 private:
  void add_array(nb::handle array) {
    static const Attribute shape("shape"), strides("strides"), dtype("dtype");
    std::size_t first_use = 0;
    while (first_use < variables_.size() && !variables_[first_use].is(array)) ++first_use;
    key_.append(first_use);
    for (const Attribute* part : {&shape, &strides, &dtype}) key_.append((*part)(array));
    variables_.append(array);
  }

  bool add_host_array(nb::handle array) {
    static const Attribute flags("flags"), number("num");
    key_.append(number(flags(array)));
    add_array(array);
    return true;
  }

  bool add_device_array(nb::handle array) {
    static const Attribute queue("queue");
    add_array(array);
    return add_queue(queue(array));
  }

  bool add_view(nb::handle view) {
    static const Attribute flags("_flags"), transposed("_transposed"), band("_band");
    static const Attribute array("array");
    for (const Attribute* part : {&flags, &transposed, &band}) key_.append((*part)(view));
    return add(array(view));
  }

  bool add_queue(nb::handle queue) {
    if (queue_.is_none()) queue_ = nb::borrow(queue);
    return queue.is_none() || queue.is(queue_);
  }

  nb::handle kinds_;
  nb::list key_, variables_;
  nb::object queue_ = nb::none();
};

nb::object signature_of(nb::handle kinds, const nb::tuple& arguments, const nb::dict& keywords) {
  Signature signature(kinds);
  if (!signature.add_each(arguments)) return nb::none();
  for (const auto [name, value] : keywords) {
    if (!signature.add_keyword(name, value)) return nb::none();
  }
  return signature.result();
}

}  // namespace

void bind_signatures(nb::module_& module) { module.def("signature_of", signature_of); }

}  // namespace clgemm::python
