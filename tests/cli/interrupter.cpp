// Preloaded, this sends clgemm-cli the signal in the variable SIGNAL at an awkward moment: halfway
// through a file in the folder "work", or while a child process builds. With the variable NFS, no
// file can be nameless.
#include <CL/cl.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

namespace {

namespace fs = std::filesystem;

const pid_t first_process = getpid();

/// The test itself may have been started with it ignored.
const int chosen = [] {
  const int signal = std::stoi(std::getenv("SIGNAL"));
  std::signal(signal, std::getenv("NOHUP") == nullptr ? SIG_DFL : SIG_IGN);
  return signal;
}();

}  // namespace

// Other names for the symbols, since the C library's headers may define these two inline.
int open_file(const char* path, int flags, mode_t mode) __asm__("open");
std::size_t write_stream(const void* bytes, std::size_t size, std::size_t count,
                         std::FILE* stream) __asm__("fwrite");

int open_file(const char* path, int flags, mode_t mode) {
  if ((flags & O_TMPFILE) != O_TMPFILE || std::getenv("NFS") == nullptr)
    return openat(AT_FDCWD, path, flags, mode);
  errno = ENOTSUP;
  return -1;
}

std::size_t write_stream(const void* bytes, std::size_t size, std::size_t count,
                         std::FILE* stream) {
  static const auto real = reinterpret_cast<decltype(&write_stream)>(dlsym(RTLD_NEXT, "fwrite"));
  std::error_code none;
  const fs::path file = fs::read_symlink("/proc/self/fd/" + std::to_string(fileno(stream)), none);
  if (file.parent_path() == fs::current_path() / "work" && std::ftell(stream) > 0)
    kill(first_process, chosen);
  return real(bytes, size, count, stream);
}

cl_int clBuildProgram(cl_program program, cl_uint num_devices, const cl_device_id* device_list,
                      const char* options, void (*pfn_notify)(cl_program, void*), void* user_data) {
  static const auto real = reinterpret_cast<decltype(&clBuildProgram)>(dlsym(RTLD_NEXT, __func__));
  if (getpid() != first_process) {
    std::ofstream("child") << getpid();
    kill(first_process, chosen);
    sleep(60);
  }
  return real(program, num_devices, device_list, options, pfn_notify, user_data);
}
