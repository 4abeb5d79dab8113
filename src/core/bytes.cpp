#include "core/bytes.hpp"

#include "platform/memory.hpp"

#include <new>

namespace clgemm {

Bytes::Bytes(std::size_t size) : data_(static_cast<std::byte*>(std::calloc(size, 1))), size_(size) {
  if (!data_ && size > 0) throw std::bad_alloc();
  platform::prefer_huge_pages(data(), size);
}

}  // namespace clgemm
