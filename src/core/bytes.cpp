#include "core/bytes.hpp"

#include <sys/mman.h>

#include <new>

namespace clgemm {

Bytes::Bytes(std::size_t size) : data_(static_cast<std::byte*>(std::calloc(size, 1))), size_(size) {
  if (!data_ && size > 0) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  constexpr std::size_t huge_page = 1 << 21;
  void* start = data();
  if (size >= 16 * huge_page && std::align(huge_page, huge_page, start, size) != nullptr)
    madvise(start, size / huge_page * huge_page, MADV_HUGEPAGE);
#endif
}

}  // namespace clgemm
