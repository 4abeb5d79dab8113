#include "platform/page.hpp"

#include <sys/mman.h>

namespace clgemm::platform {

Page::Page(std::byte* wish) {
  void* const start = mmap(wish, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start != MAP_FAILED) data_ = static_cast<std::byte*>(start);
}

Page::~Page() {
  if (data_ != nullptr) munmap(data_, size);
}

}  // namespace clgemm::platform
