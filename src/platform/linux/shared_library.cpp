#include "platform/shared_library.hpp"

#include <dlfcn.h>

namespace clgemm::platform {

SharedLibrary::SharedLibrary(const char* name) : handle_(dlopen(name, RTLD_NOW | RTLD_LOCAL)) {}

const char* SharedLibrary::last_failure() { return dlerror(); }

void* SharedLibrary::find(const char* function) const {
  return handle_ == nullptr ? nullptr : dlsym(handle_, function);
}

const char* file_at(const void* address) {
  Dl_info origin{};
  return dladdr(address, &origin) == 0 ? "" : origin.dli_fname;
}

}  // namespace clgemm::platform
