#include "module.hpp"

#include "view.hpp"

#include <clgemm/clgemm.hpp>

#include <nanobind/stl/array.h>
#include <nanobind/stl/string.h>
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
    const cl_int code = error.err();
    const bool exhausted = code == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                           code == CL_OUT_OF_RESOURCES || code == CL_OUT_OF_HOST_MEMORY;
    set_error({exhausted ? Status::out_of_resources : Status::opencl_error,
               std::string(error.what()) + " failed with OpenCL error " + std::to_string(code),
               {},
               code});
  }
}

void bind_views(nb::module_& module) {
  nb::class_<Structure>(module, "Structure")
      .def(nb::init<std::size_t, std::size_t, std::uint32_t, bool, std::array<Index, 3>>());
  nb::class_<View>(module, "View")
      .def(nb::init<std::string, bool, clgemm_type, Index, const std::vector<Index>&,
                    const std::vector<Index>&, const Structure&>())
      .def_ro("name", &View::name)
      .def("at", &View::at);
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
}
