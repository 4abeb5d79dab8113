#include "diagnosis/addressing.hpp"

#include "core/arithmetic.hpp"

namespace clgemm::diagnosis {
namespace {

Layout layout_of(const Storage& storage) {
  const bool by_rows = storage.order == Order::row_major;
  return {storage.rows,   storage.cols,  by_rows ? storage.ld : 1, by_rows ? 1 : storage.ld,
          storage.offset, storage.batch, storage.batch_stride};
}

bool lies_outside(const Reading& reading, const Position& at) {
  if (!reading.mismatch) return false;
  const Index address = reading.mismatch->assumed.address(at);
  return address < 0 || address >= reading.mismatch->stored.size();
}

/// What a read outside the matrix is taken to give.
enum class Outside { zero, wrapped };

/// Reads lines through a Reading, and remembers whether it had to guess.
class Reader {
 public:
  explicit Reader(Outside outside) : outside_(outside) {}

  /// The row or the column that begins at `start`, and runs along `direction`.
  Feed feed(const Reading& reading, const Position& start, Index Position::*direction) {
    if (!reading.mismatch) {
      return direction == &Position::col
                 ? feed_of_row(reading.input, start.entry, start.row)
                 : feed_of_row(reading.input.transposed(), start.entry, start.col);
    }
    Position next = start;
    ++(next.*direction);
    const Index origin = reading.mismatch->assumed.address(start);
    const Index step = reading.mismatch->assumed.address(next) - origin;
    return [=, this, &reading](Piece piece, Index first) {
      for (Index done = 0; done < std::ssize(piece);)
        done += load(piece.subspan(done), reading, origin + (first + done) * step, step);
      if (!reading.input.scales) return;
      Position at = start;
      at.*direction = first;
      // Swapped operands may not have each other's shape.
      const Layout& own = reading.input.layout();
      for (Scalar& value : piece) {
        value *= reading.input.scale_at(at.entry, at.row % own.rows, at.col % own.cols);
        ++(at.*direction);
      }
    };
  }

  bool guessed() const { return guessed_; }

 private:
  /// Fills the start of the piece, as far as one entry's elements go, and tells how far that is.
  Index load(Piece piece, const Reading& reading, Index address, Index step) {
    const Storage& stored = reading.mismatch->stored;
    piece[0] = 0;
    if (const Index size = stored.size(); address < 0 || address >= size) {
      guessed_ = true;
      if (outside_ == Outside::zero) return 1;
      address = (address % size + size) % size;
    }
    std::optional<Position> at = stored.position(address);
    if (!at) {
      piece[0] = gap(reading.input.stored, stored, address);
      return 1;
    }

    // Without gaps, the line goes on to the end of its entry.
    const Index length = stored.length(), lines = stored.lines();
    const Layout by_lines = stored.order == Order::row_major ? reading.input.layout()
                                                             : reading.input.layout().transposed();
    Index line = stored.order == Order::row_major ? at->row : at->col;
    Index place = at->row + at->col - line;
    const Index down = step / stored.ld, along = step % stored.ld;
    Index count = std::ssize(piece);
    if (step > 0) count = std::min(count, ceil_div((lines - line) * stored.ld - place, step));
    if (along > 0 && length < stored.ld) count = std::min(count, ceil_div(length - place, along));
    // A division for each element would take longer than all the rest.
    gather(reading.input.stored, piece.first(count), [&, ld = stored.ld] {
      const Index index = by_lines.index(at->entry, line, place);
      const bool carries = place + along >= ld;
      line += carries ? down + 1 : down;
      place += carries ? along - ld : along;
      return index;
    });
    return count;
  }

  /// The gaps of the view's own layout are there to be read.
  Scalar gap(const HostView& view, const Storage& stored, Index address) {
    guessed_ = true;
    if (stored != Storage::of(view)) return 0;
    HostView memory = view;
    memory.layout = {.col_stride = 1, .offset = view.layout.offset};
    return memory.at(0, 0, address);
  }

  Outside outside_;
  bool guessed_ = false;
};

}  // namespace

Storage Storage::of(const HostView& view) {
  const Layout& at = view.layout;
  const bool shared = at.batch == 1 || at.batch_stride == 0;
  for (const Order order : {Order::row_major, Order::col_major}) {
    const Layout by_rows = order == Order::row_major ? at : at.transposed();
    const Index ld = by_rows.rows == 1 ? by_rows.cols : by_rows.row_stride;
    if ((by_rows.col_stride == 1 || by_rows.cols == 1) && ld >= by_rows.cols &&
        (shared || at.batch_stride >= ld * (by_rows.rows - 1) + by_rows.cols))
      return {order, at.rows, at.cols, at.batch, ld, shared ? 0 : at.batch_stride};
  }
  return {Order::row_major, at.rows, at.cols, at.batch, at.cols, shared ? 0 : at.rows * at.cols};
}

Storage Storage::in_other_order() const {
  Storage other = *this;
  other.order = order == Order::row_major ? Order::col_major : Order::row_major;
  other.ld = other.length();
  return other;
}

Storage Storage::with_ld(Index other) const {
  Storage changed = *this;
  changed.ld = other;
  if (batch_stride == lines() * ld) changed.batch_stride = lines() * std::max(other, length());
  return changed;
}

Storage Storage::shifted(Index elements) const {
  Storage changed = *this;
  changed.offset += elements;
  return changed;
}

Index Storage::address(const Position& at) const {
  return layout_of(*this).index(at.entry, at.row, at.col);
}

std::optional<Position> Storage::position(Index address) const {
  address -= offset;
  if (address < 0) return std::nullopt;
  const auto take = [&](Index stride, Index count) {
    const Index number = stride == 0 ? count - 1 : std::min(address / stride, count - 1);
    address -= number * stride;
    return number;
  };
  const Index entry = take(batch_stride, batch), line = take(ld, lines());
  if (address >= length()) return std::nullopt;
  return order == Order::row_major ? Position{entry, line, address}
                                   : Position{entry, address, line};
}

std::string_view name_of(Order order) {
  return order == Order::row_major ? "row-major" : "column-major";
}

Source source_of(const Mismatch& mismatch) {
  return [=](const Position& at) { return mismatch.assumed.position(mismatch.stored.address(at)); };
}

Test test_of(const Scene& scene, const Reading& a, const Reading& b, const Source& source) {
  return [=, &scene](const Probe& probe) -> std::optional<Comparison> {
    const std::optional<Position> from = source ? source(probe.at) : probe.at;
    if (!from) return std::nullopt;
    // A kernel that read what is not known there would not have got it right.
    const auto unknown = probe.truth.right() ? std::optional(exactly(false)) : std::nullopt;
    const Index k = scene.problem.k, entry = scene.entry_of_inputs(*from);
    if (lies_outside(a, {entry, from->row, (k - 1) / 4}) ||
        lies_outside(b, {entry, (k - 1) / 4, from->col}))
      return unknown;
    for (const Outside outside : {Outside::zero, Outside::wrapped}) {
      Reader reader(outside);
      const Sum product =
          scene.dot(reader.feed(a, {entry, from->row, 0}, &Position::col),
                    reader.feed(b, {entry, 0, from->col}, &Position::row), scene.all_terms());
      // Reading nothing but zeros or NaN would explain any blank.
      if (reader.guessed() && (product.size == 0 || !is_finite(product.value()))) continue;
      // The initial C came along with the product, or was read where the product went.
      Comparison predicted;
      for (const Position& initial_at : {*from, probe.at}) {
        predicted =
            scene.compare(probe.truth.got, scene.finish(product, *from, initial_at, scene.factors));
        if (predicted.right()) return predicted;
      }
      if (!reader.guessed()) return predicted;
    }
    return unknown;
  };
}

}  // namespace clgemm::diagnosis
