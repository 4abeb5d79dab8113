// One page of memory, at an address of the caller's choice. This needs no C++ runtime.
#pragma once

#include <cstddef>

namespace clgemm::platform {

class Page {
 public:
  static constexpr std::size_t size = 4096;

  /// It lies elsewhere if the wish cannot be granted.
  explicit Page(std::byte* wish = nullptr);
  Page(const Page&) = delete;
  ~Page();

  /// Null if there was no memory.
  std::byte* data() const { return data_; }

 private:
  std::byte* data_ = nullptr;
};

}  // namespace clgemm::platform
