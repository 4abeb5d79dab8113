// The words in which a routine describes its operands.
#pragma once

#include "exercise/routines.hpp"

namespace clgemm::exercise {

inline Slot column(const Terms& t, std::string_view name, Index n, Index increment = 1) {
  return {name, t.type, n, 1, increment};
}
inline Slot x_of(const Terms& t, Index n) { return column(t, "x", n, t.increment_x); }
inline Slot y_of(const Terms& t, Index n) { return column(t, "y", n, t.increment_y); }

inline Slot matrix(const Terms& t, std::string_view name, Index rows, Index cols) {
  return {name, t.type, rows, cols};
}

inline Slot structured(Slot slot) {
  slot.structured = true;
  return slot;
}

inline Slot conjugated(Slot slot, bool condition) {
  slot.conjugated = condition;
  return slot;
}

/// An input that alpha scales.
inline Slot factor(const Terms& t, const Slot& slot) { return slot.read_if(t.alpha != 0.0); }

/// The call transposes what is stored.
inline Slot turned(Slot slot, bool transpose, bool conjugate) {
  slot.transposed = transpose;
  return conjugated(slot, transpose && conjugate);
}

/// The same, for a slot whose extents are those after the transposition.
inline Slot turned_into(Slot slot, bool transpose, bool conjugate) {
  if (transpose) std::swap(slot.rows, slot.cols);
  return turned(slot, transpose, conjugate);
}

inline Slot c_of(const Terms& t, Index rows, Index cols) {
  return Slot{"C", t.out.value_or(t.type), rows, cols}.output(t.beta);
}

inline Shape axpy_shape(const Terms& t) {
  return {{factor(t, x_of(t, t.n)), y_of(t, t.n).output()}, 2};
}

}  // namespace clgemm::exercise
