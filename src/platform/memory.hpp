// How much of the host's memory there is, and how much of it this process may have.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace clgemm::platform {

/// In bytes: the machine's, or its container's. Linux grants more, and kills the process that
/// touches it.
std::int64_t physical_memory();

struct MemoryLimit {
  const char* setting;  ///< As the user knows it, such as "ulimit -v".
  std::int64_t bytes;
};
/// Those that are set for this process.
std::vector<MemoryLimit> memory_limits();

/// Drivers crash where an allocation fails. PoCL takes 256 MiB to hand over a program's binary, and
/// its compiler takes the rest.
inline constexpr std::size_t compilers_memory = std::size_t{416} << 20;

/// Whether the limits would let so many bytes be allocated now. It touches none.
bool has_spare_memory(std::size_t bytes = compilers_memory);

/// Under a limit on addresses, gives all threads one heap. Else each sets 64 MiB of them aside, at
/// a moment that nobody can foresee.
void share_heap_if_limited();

/// A hint for memory that is still untouched. Small blocks are left as they are.
void prefer_huge_pages(void* start, std::size_t size);

}  // namespace clgemm::platform
