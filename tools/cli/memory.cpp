#include "cli/memory.hpp"

#include "cli/options.hpp"
#include "cli/print.hpp"

#include <thread>

namespace clgemm::cli {

std::string out_of_memory() {
  std::string message = "the host is out of memory";
  for (const auto& [setting, bytes] : platform::memory_limits())
    message += formatted("; {} allows this process {}", setting, format_bytes(bytes));
  return message;
}

void require_spare_memory(std::size_t bytes) {
  if (!platform::has_spare_memory(bytes)) throw UsageError(out_of_memory());
}

void make_room_for_drivers() {
  // LLVM's libraries; and for each core, the stack and the buffers of one of PoCL's threads.
  constexpr std::size_t libraries = 256 << 20, per_core = 28 << 20;
  require_spare_memory(libraries + per_core * std::thread::hardware_concurrency());
  platform::share_heap_if_limited();
}

void require_physical_memory(double bytes) {
  if (const Index limit = platform::physical_memory(); bytes > static_cast<double>(limit)) {
    throw UsageError(formatted(
        "the matrices and their copies take {:.0f} bytes, but the host has {}", bytes, limit));
  }
}

}  // namespace clgemm::cli
