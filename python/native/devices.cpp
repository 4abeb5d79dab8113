#include "address.hpp"
#include "module.hpp"
#include "platform/process.hpp"

#include <clgemm/clgemm.hpp>

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace clgemm::python {
namespace {

std::vector<std::pair<std::uintptr_t, std::string>> described_devices() {
  std::vector<std::pair<std::uintptr_t, std::string>> all;
  for (cl_device_id device : list_devices())
    all.emplace_back(address_of(device), describe_device(device));
  return all;
}

std::vector<std::string> loaded_drivers() {
  // Every driver defines this function. So do the loaders, which are harmless.
  std::vector<std::string> files = platform::libraries_defining("clGetExtensionFunctionAddress");
  std::erase_if(
      files, [](const std::string& file) { return file.find("libOpenCL") != std::string::npos; });
  return files;
}

}  // namespace

void bind_devices(nb::module_& module) {
  const nb::call_guard<nb::gil_scoped_release> released;
  module.def("devices", described_devices, released);
  module.def(
      "select_device",
      [](const std::string& selector) { return address_of(select_device(selector)); }, released);
  module.def("loaded_drivers", loaded_drivers);
}

}  // namespace clgemm::python
