// The table of routines: for each, its operands, how to call it and what it must compute.
#pragma once

#include "exercise/exercise.hpp"
#include "reference/audit.hpp"

namespace clgemm::exercise {

/// What tells the members of a family apart.
enum Trait : unsigned {
  banded = 1U << 0,
  packed = 1U << 1,
  symmetric = 1U << 2,
  hermitian = 1U << 3,
  triangular = 1U << 4,
  solves = 1U << 5,
  conjugates = 1U << 6,  ///< DOTC and GERC.
  rank_two = 1U << 7,
  absolute = 1U << 8,
  smallest = 1U << 9,
  real_only = 1U << 10,
  has_side = 1U << 11,
  listed = 1U << 12,
  real_alpha = 1U << 13,
  real_beta = 1U << 14,
};

/// An operand, before it has memory.
struct Slot {
  std::string_view name;
  Type type;
  Index rows, cols;                     ///< As it is stored.
  std::optional<Index> increment = {};  ///< Only a vector has one.
  bool read = true, written = false;
  bool structured = false;                      ///< It has the routine's triangle, band or packing.
  bool shared = false;                          ///< One serves the whole batch.
  bool transposed = false, conjugated = false;  ///< What the call does to its view.

  Slot read_if(bool condition) const {
    Slot slot = *this;
    slot.read = condition;
    return slot;
  }
  /// The operand is written, and read first unless `factor` is 0.
  Slot output(Scalar factor = 1) const {
    Slot slot = read_if(factor != 0.0);
    slot.written = true;
    return slot;
  }
};

struct Shape {
  std::vector<Slot> slots;
  double flops;  ///< Real ones, for each stored element of the first operand.
};

struct Routine;

/// A Spec as its routine takes it.
struct Terms : Spec {
  explicit Terms(const Spec& spec);

  bool has(unsigned traits) const;
  /// Whether A multiplies from the left.
  bool from_left() const { return !has(has_side) || side == Side::left; }
  Shape shape() const;
  reference::Symmetry symmetry() const;
  reference::Sliding sliding() const;
  /// What the device computes with.
  Scalar rounded(Scalar value) const { return round_to(sum_type(type), value); }

  const Routine& row;
};

/// The operands as the routine gets them, in the order of their slots.
template <class View>
struct Arguments : Terms {
  explicit Arguments(const Exercise& of) : Terms(of.spec), exercise(of) {}

  void add(const Slot& slot, View view) {
    if (slot.transposed) view = view.transposed();
    views.push_back(slot.conjugated ? view.conjugated() : view);
  }
  const View& operator[](std::size_t slot) const { return views[slot]; }

  const Exercise& exercise;
  std::vector<View> views;
};

using Call = Arguments<Matrix>;

struct Trial : Arguments<reference::Stored> {
  explicit Trial(const Exercise& of);

  void expect(std::size_t slot, const reference::Formula& formula) {
    audits[slot]->expect(views[slot], formula);
  }

  /// One for each operand that is written.
  std::vector<std::optional<reference::Audit>> audits;
};

// What several families expect.
void expect_update(Trial& t, std::size_t slot, std::vector<reference::Product> products,
                   Scalar beta);
/// alpha * x * transpose(y), with adjoints if Hermitian, and for rank two its mirror image too.
std::vector<reference::Product> outer_products(const Trial& t, const reference::Stored& x,
                                               const reference::Stored& y);
void judge_triangular(Trial& t);
void judge_product(Trial& t);

struct Family {
  Shape (*shape)(const Terms&);
  void (*enqueue)(const Call&, const Handle&, const BlasOptions&);
  void (*judge)(Trial&);
  /// For operands that cannot have just any values.
  void (*prepare)(Exercise&) = nullptr;
};

struct Routine {
  std::string_view name;
  const Family& family;
  unsigned traits = 0;
};

/// Each is in a file of its name.
std::span<const Routine> level1();
std::span<const Routine> level2();
std::span<const Routine> level3();
std::span<const Routine> extras();

}  // namespace clgemm::exercise
