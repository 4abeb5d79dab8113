#include "matrix_io/value_store.hpp"

#include "core/text.hpp"
#include "matrix_io/allocate.hpp"

#include <algorithm>
#include <cmath>

namespace clgemm::matrix_io {
namespace {

// Large enough that malloc gives a freed chunk back to the system.
constexpr Index chunk_size = 1 << 20;

}  // namespace

void ValueStore::push(const Number& number) {
  if (size_ == std::ssize(chunks_) * chunk_size) add_chunk();
  Chunk& chunk = chunks_[size_ / chunk_size];
  if (number.is_complex) {
    if (!first_complex_) first_complex_ = size_;
    if (size_ >= chunk_size) chunk.imaginary.reserve(chunk_size);
    chunk.imaginary.resize(chunk.real.size());
    chunk.imaginary.push_back(number.value.imag());
  }
  chunk.real.push_back(number.value.real());
  ++size_;
}

void ValueStore::resize(Index size) {
  while (size_ < size) push({NAN});
  for (; size_ > size; --size_) {
    Chunk& chunk = chunks_[(size_ - 1) / chunk_size];
    chunk.real.pop_back();
    if (chunk.imaginary.size() > chunk.real.size()) chunk.imaginary.pop_back();
  }
  if (first_complex_ >= size) first_complex_.reset();
}

Scalar ValueStore::take(Index index) {
  while (released_ < index / chunk_size) chunks_[released_++] = {};
  const Chunk& chunk = chunks_[index / chunk_size];
  const Index place = index % chunk_size;
  return {chunk.real[place], place < std::ssize(chunk.imaginary) ? chunk.imaginary[place] : 0};
}

void ValueStore::add_chunk() {
  Chunk& chunk = chunks_.emplace_back();
  if (size_ == 0) return;
  if (const Index limit = memory_limit(); 2 * size_ * size_of(type()) > limit)
    file_.fail_at(0, formatted("a table of more than {} values needs more memory than the {} bytes "
                               "that this machine has",
                               size_, limit));
  chunk.real.reserve(chunk_size);
}

}  // namespace clgemm::matrix_io
