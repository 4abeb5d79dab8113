// What the limits of the process (ulimit -v and -d) leave to a driver.
#pragma once

#include <sys/mman.h>

#include <cstddef>

namespace clgemm {

/// Drivers crash where an allocation fails. PoCL takes 256 MiB to hand over a program's binary, and
/// its compiler takes the rest.
inline constexpr std::size_t compilers_memory = std::size_t{416} << 20;

/// Whether so many bytes could be allocated now. It touches none.
inline bool has_spare_memory(std::size_t bytes = compilers_memory) {
  void* const trial = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}

}  // namespace clgemm
