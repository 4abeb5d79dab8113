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
  if (stored_ == std::ssize(chunks_) * chunk_size) add_chunk();
  Chunk& chunk = chunks_[stored_ / chunk_size];
  if (number.is_complex) {
    if (!first_complex_) first_complex_ = stored_;
    if (stored_ >= chunk_size) chunk.imaginary.reserve(chunk_size);
    chunk.imaginary.resize(chunk.real.size());
    chunk.imaginary.push_back(number.value.imag());
  }
  chunk.real.push_back(number.value.real());
  ++stored_;
  is_stored_.push_back(true);
}

void ValueStore::resize(Index size) {
  for (Index index = size; index < this->size(); ++index)
    if (is_stored_[index]) drop_stored();
  is_stored_.resize(size, false);
}

void ValueStore::drop_stored() {
  Chunk& chunk = chunks_[--stored_ / chunk_size];
  chunk.real.pop_back();
  if (chunk.imaginary.size() > chunk.real.size()) chunk.imaginary.pop_back();
  if (first_complex_ == stored_) first_complex_.reset();
}

Scalar ValueStore::take(Index index) {
  for (; passed_ < index; ++passed_)
    if (is_stored_[passed_]) ++stored_passed_;
  if (!is_stored_[index]) return NAN;
  while (released_chunks_ < stored_passed_ / chunk_size) chunks_[released_chunks_++] = {};
  const Chunk& chunk = chunks_[stored_passed_ / chunk_size];
  const Index place = stored_passed_ % chunk_size;
  return {chunk.real[place], place < std::ssize(chunk.imaginary) ? chunk.imaginary[place] : 0};
}

void ValueStore::add_chunk() {
  Chunk& chunk = chunks_.emplace_back();
  if (stored_ == 0) return;
  if (const Index limit = memory_limit(); 2 * stored_ * size_of(type()) > limit)
    file_.fail_at(0, formatted("a table of more than {} values needs more memory than the {} bytes "
                               "that this machine has",
                               stored_, limit));
  chunk.real.reserve(chunk_size);
}

}  // namespace clgemm::matrix_io
