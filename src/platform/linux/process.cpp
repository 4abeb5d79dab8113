#include "platform/process.hpp"

#include "platform/shared_library.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>
#include <unistd.h>

namespace clgemm::platform {
namespace {

bool defines(const std::string& file, const char* function) {
  void* library = dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return false;
  const void* entry = dlsym(library, function);  // That may be a dependency's.
  const bool is_own = entry != nullptr && file == file_at(entry);
  dlclose(library);
  return is_own;
}

}  // namespace

std::map<std::string, std::string> whole_environment() {
  std::map<std::string, std::string> found;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string assignment = *entry;
    const std::size_t sign = assignment.find('=');
    found.emplace(assignment.substr(0, sign), assignment.substr(sign + 1));
  }
  return found;
}

void set_environment(const char* name, const std::string& value) { setenv(name, value.c_str(), 1); }

void unset_environment(const char* name) { unsetenv(name); }

std::int64_t process_id() { return getpid(); }

std::vector<std::string> libraries_defining(const char* function) {
  std::vector<std::string> files;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*size*/, void* list) {
        static_cast<std::vector<std::string>*>(list)->emplace_back(library->dlpi_name);
        return 0;
      },
      &files);
  std::erase_if(files, [&](const std::string& file) { return !defines(file, function); });
  return files;
}

bool has_terminal() { return isatty(STDERR_FILENO) != 0 && environment("TERM") != "dumb"; }

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string system_name() {
  utsname host{};
  uname(&host);
  return std::string(host.sysname) + ' ' + host.release + ' ' + host.machine;
}

}  // namespace clgemm::platform
