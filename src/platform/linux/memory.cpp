#include "platform/memory.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <memory>
#include <optional>

namespace clgemm::platform {
namespace {

std::optional<std::int64_t> limit_on(int resource) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return std::nullopt;
  return static_cast<std::int64_t>(limit.rlim_cur);
}

}  // namespace

std::int64_t physical_memory() {
  static const std::int64_t size = [] {
    std::int64_t least = std::int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
    for (const char* container_limit :
         {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
      if (std::int64_t bytes = 0; std::ifstream(container_limit) >> bytes)
        least = std::min(least, bytes);
    }
    return least;
  }();
  return size;
}

std::vector<MemoryLimit> memory_limits() {
  std::vector<MemoryLimit> limits;
  if (const auto bytes = limit_on(RLIMIT_AS)) limits.push_back({"ulimit -v", *bytes});
  if (const auto bytes = limit_on(RLIMIT_DATA)) limits.push_back({"ulimit -d", *bytes});
  return limits;
}

bool has_spare_memory(std::size_t bytes) {
  void* const trial = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}

void share_heap_if_limited() {
#ifdef M_ARENA_MAX
  if (limit_on(RLIMIT_AS)) mallopt(M_ARENA_MAX, 1);
#endif
}

void prefer_huge_pages(void* start, std::size_t size) {
  constexpr std::size_t huge_page = 1 << 21;
  if (size >= 16 * huge_page && std::align(huge_page, huge_page, start, size) != nullptr)
    madvise(start, size / huge_page * huge_page, MADV_HUGEPAGE);
}

}  // namespace clgemm::platform
