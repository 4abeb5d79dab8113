#include "address.hpp"
#include "module.hpp"

#include <clgemm/clgemm.hpp>

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <dlfcn.h>
#include <link.h>

namespace clgemm::python {
namespace {

std::vector<std::pair<std::uintptr_t, std::string>> described_devices() {
  std::vector<std::pair<std::uintptr_t, std::string>> all;
  for (cl_device_id device : list_devices())
    all.emplace_back(address_of(device), describe_device(device));
  return all;
}

/// Every driver defines this function. So do the loaders, which are harmless.
bool is_driver(const std::string& path) {
  if (path.find("libOpenCL") != std::string::npos) return false;
  void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return false;
  Dl_info origin{};
  const void* entry = dlsym(library, "clGetExtensionFunctionAddress");
  const bool defines = entry != nullptr && dladdr(entry, &origin) != 0 && path == origin.dli_fname;
  dlclose(library);
  return defines;
}

std::vector<std::string> loaded_drivers() {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*size*/, void* list) {
        static_cast<std::vector<std::string>*>(list)->emplace_back(library->dlpi_name);
        return 0;
      },
      &paths);
  std::erase_if(paths, [](const std::string& path) { return !is_driver(path); });
  return paths;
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
