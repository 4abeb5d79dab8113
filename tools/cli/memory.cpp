#include "cli/memory.hpp"

#include "cli/options.hpp"
#include "cli/print.hpp"
#include "matrix_io/allocate.hpp"

#include <malloc.h>
#include <sys/resource.h>

#include <thread>

namespace clgemm::cli {

std::string out_of_memory() {
  std::string message = "the host is out of memory";
  for (const auto& [resource, flag] : {std::pair(RLIMIT_AS, 'v'), std::pair(RLIMIT_DATA, 'd')}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
      message += formatted("; ulimit -{} allows this process {}", flag,
                           format_bytes(static_cast<Index>(limit.rlim_cur)));
    }
  }
  return message;
}

void require_spare_memory(std::size_t bytes) {
  if (!has_spare_memory(bytes)) throw UsageError(out_of_memory());
}

void make_room_for_drivers() {
  // LLVM's libraries; and for each core, the stack and the buffers of one of PoCL's threads.
  constexpr std::size_t libraries = 256 << 20, per_core = 28 << 20;
  require_spare_memory(libraries + per_core * std::thread::hardware_concurrency());
#ifdef M_ARENA_MAX
  // Else each thread sets 64 MiB of addresses aside, at a moment that nobody can foresee.
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
    mallopt(M_ARENA_MAX, 1);
#endif
}

void require_physical_memory(double bytes) {
  if (const Index limit = matrix_io::memory_limit(); bytes > static_cast<double>(limit)) {
    throw UsageError(formatted(
        "the matrices and their copies take {:.0f} bytes, but the host has {}", bytes, limit));
  }
}

}  // namespace clgemm::cli
