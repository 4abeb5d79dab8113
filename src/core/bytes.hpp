// A block of host memory of a fixed size.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <utility>

namespace clgemm {

/// Unlike a vector, it does not write its zeros. A large block starts untouched, so that whichever
/// threads fill it share the cost of its pages.
class Bytes {
 public:
  Bytes() = default;
  explicit Bytes(std::size_t size);
  Bytes(const Bytes& other) : Bytes(other.size()) { std::copy_n(other.data(), size_, data()); }
  Bytes(Bytes&& other) noexcept
      : data_(std::move(other.data_)), size_(std::exchange(other.size_, 0)) {}
  Bytes& operator=(Bytes other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  std::byte* data() { return data_.get(); }
  const std::byte* data() const { return data_.get(); }
  std::byte* begin() { return data(); }
  const std::byte* begin() const { return data(); }
  std::byte* end() { return data() + size_; }
  const std::byte* end() const { return data() + size_; }
  std::byte& operator[](std::size_t index) { return data()[index]; }

  bool operator==(const Bytes& other) const {
    return size_ == other.size_ && (empty() || std::memcmp(data(), other.data(), size_) == 0);
  }

 private:
  struct Free {
    void operator()(std::byte* memory) const { std::free(memory); }
  };
  std::unique_ptr<std::byte, Free> data_;
  std::size_t size_ = 0;
};

}  // namespace clgemm
