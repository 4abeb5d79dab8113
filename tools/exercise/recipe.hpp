// The words in which a routine says what its operands are, and what it must make of them.
#pragma once

#include "exercise/exercise.hpp"
#include "reference/audit.hpp"

#include <tuple>

namespace clgemm::exercise {

/// An operand, before it has memory.
struct Slot {
  std::string_view name;
  Type type;
  Index rows, cols;                     ///< As it is stored.
  std::optional<Index> increment = {};  ///< Only a vector has one.
  bool read = true, written = false;
  bool has_structure = false;  ///< The routine's triangle, band or packing.
  bool is_shared = false;      ///< One serves the whole batch.
  bool transposed = false, conjugated = false;

  Slot structured() const { return with(&Slot::has_structure, true); }
  Slot shared() const { return with(&Slot::is_shared, true); }
  /// It is not read if `factor` is 0.
  Slot times(Scalar factor) const { return with(&Slot::read, factor != 0.0); }
  Slot output(Scalar factor = 1) const { return times(factor).with(&Slot::written, true); }
  Slot conjugated_if(bool condition) const { return with(&Slot::conjugated, condition); }
  /// The call transposes what is stored.
  Slot turned(bool transpose, bool conjugate) const {
    return with(&Slot::transposed, transpose).conjugated_if(transpose && conjugate);
  }

 private:
  Slot with(bool Slot::*flag, bool value) const {
    Slot slot = *this;
    slot.*flag = value;
    return slot;
  }
};

/// A Spec as its routine takes it.
struct Terms : Spec {
  explicit Terms(const Spec& spec);

  Slot column(std::string_view name, Index length, Index increment = 1) const {
    return {name, type, length, 1, increment};
  }
  Slot x(Index length) const { return column("x", length, increment_x); }
  Slot y(Index length) const { return column("y", length, increment_y); }
  /// With `across`, it is stored as `cols` x `rows`.
  Slot matrix(std::string_view name, Index rows, Index cols, bool across = false) const {
    return {name, type, across ? cols : rows, across ? rows : cols};
  }
  Slot matrix_c(Index rows, Index cols) const {
    return Slot{"C", out.value_or(type), rows, cols}.output(beta);
  }

  /// Whether A multiplies from the left.
  bool from_left() const { return !row.has("side") || side == Side::left; }
  /// What the device computes with.
  Scalar rounded(Scalar value) const { return round_to(sum_type(type), value); }

  const Routine& row;
};

/// The operands on the host as the routine gets them, and an audit of each that is written.
struct Trial : Terms {
  explicit Trial(const Exercise& of);

  const reference::Stored& operator[](std::size_t slot) const { return views[slot]; }
  void expect(std::size_t slot, const reference::Formula& formula) {
    audits[slot]->expect(views[slot], formula);
  }
  void expect_update(std::size_t slot, std::vector<reference::Product> products, Scalar factor) {
    audits[slot]->expect(reference::Update{std::move(products), factor, views[slot]});
  }

  const Exercise& exercise;
  std::vector<reference::Stored> views;
  std::vector<std::optional<reference::Audit>> audits;
};

struct Recipe {
  std::vector<Slot> slots;
  double flops;  ///< Real ones, for each stored element of the first operand.
  void (*judge)(Trial&);
  /// For operands that cannot have just any values.
  void (*prepare)(Exercise&) = nullptr;
};

/// Hands a function of the library its arguments, which their types tell apart. Views and scalars
/// come in BLAS's order.
struct Call {
  template <class... Parameters>
  void make(void (*function)(Parameters...)) {
    // Only braces evaluate from left to right.
    std::apply(function, std::tuple<Parameters...>{next<std::remove_cvref_t<Parameters>>()...});
  }

  template <class Parameter>
  decltype(auto) next() {
    if constexpr (std::is_same_v<Parameter, Matrix>) {
      return *views++;
    } else if constexpr (std::is_same_v<Parameter, Scalar>) {
      return *scalars++;
    } else if constexpr (std::is_same_v<Parameter, double>) {
      return scalars++->real();
    } else {
      return std::get<const Parameter&>(std::tie(handle, options, exercise.spec.side,
                                                 exercise.spec.window, exercise.gemm_entries,
                                                 exercise.axpy_entries));
    }
  }

  const Exercise& exercise;
  const Handle& handle;
  const BlasOptions& options;
  const Matrix* views;
  const Scalar* scalars;
};

template <auto function>
void via(Call call) {
  call.make(function);
}

// In operands.cpp.

reference::Stored stored(const Operand& operand,
                         reference::Symmetry symmetry = reference::Symmetry::none);
/// `number` sets its values apart from those of the other operands.
Operand make_operand(const Terms& terms, const Slot& slot, Index number);
/// Puts the extremes, twice each, where a search does not come upon them at once.
void prepare_search(Exercise& exercise);
void prepare_rotm(Exercise& exercise);
void prepare_rotmg(Exercise& exercise);
/// Makes the triangle well conditioned, or else the solution whole.
void prepare_solve(Exercise& exercise);
void prepare_list(Exercise& exercise);

}  // namespace clgemm::exercise
