#include "module.hpp"

#include "errors.hpp"
#include "view.hpp"

#include <clgemm/clgemm.hpp>

#include <nanobind/stl/array.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>
#include <CL/opencl.hpp>

namespace clgemm::python {
namespace {

void set_error(const Error& error) {
  const nb::object exception =
      nb::module_::import_("clgemm._errors")
          .attr("from_library")(error.what(), static_cast<int>(error.status()), error.operand(),
                                error.opencl_code());
  PyErr_SetObject(exception.type().ptr(), exception.ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    set_error(error);
  } catch (const cl::Error& error) {
    set_error(from_opencl(error));
  }
}

void bind_views(nb::module_& module) {
  nb::class_<Structure>(module, "Structure")
      .def(nb::init<std::size_t, std::size_t, bool, std::uint32_t, bool, std::array<Index, 3>>());
  nb::class_<View>(module, "View")
      .def("__init__",
           [](View* self, std::string name, std::pair<bool, bool> access,
              std::tuple<clgemm_type, Index, Index> item, const std::vector<Index>& shape,
              const std::vector<Index>& strides, const Structure& structure) {
             const auto [type, size, length] = item;
             new (self) View(std::move(name), access.first, access.second, {type, size, length},
                             shape, strides, structure);
           });
}

}  // namespace
}  // namespace clgemm::python

NB_MODULE(_native, module) {
  using namespace clgemm::python;
  // Caches keep a few objects for the life of the process.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.def("version", clgemm_version);
  module.def("last_plan", clgemm_last_plan);
  bind_views(module);
  bind_devices(module);
  bind_queues(module);
  bind_routines(module);
  bind_check(module);
  bind_dlpack(module);
  bind_prepared(module);
  bind_signatures(module);
}
