// The product that the options describe, without its data.
#pragma once

#include "cli/options.hpp"

namespace clgemm::cli {

using clgemm::name_of;

/// A matrix as the product sees it: after any transposition.
struct Operand {
  Type type = Type::f32;
  Layout layout;
  bool conjugate = false;
  bool prepared = false;  ///< The library gets what its prepare_weights() makes of it.

  Index bytes() const { return format_of(type).bytes(layout.end()); }
};

/// The factors of A or B, oriented as it is.
struct ScaleOperand : Operand {
  ScaleBlocks blocks;
};

/// Something for each matrix that a product may have.
template <class Each>
struct ByRole {
  Each a, b, c, bias, a_scales, b_scales, gate, residual, pre_activation, offsets;

  static constexpr std::array roles{&ByRole::a,      &ByRole::b,        &ByRole::c,
                                    &ByRole::bias,   &ByRole::a_scales, &ByRole::b_scales,
                                    &ByRole::gate,   &ByRole::residual, &ByRole::pre_activation,
                                    &ByRole::offsets};
  Each& operator[](std::size_t role) { return this->*roles[role]; }
  const Each& operator[](std::size_t role) const { return this->*roles[role]; }
};

inline constexpr std::size_t role_count = ByRole<int>::roles.size();

struct Product {
  Scalar alpha;
  Operand a, b;
  Scalar beta;
  Operand c;
  std::optional<Operand> bias;
  Activation activation = Activation::none;
  F32Math math = F32Math::strict;  ///< Never by_default, and strict unless A or B is f32 or c32.
  std::optional<ScaleOperand> a_scales{}, b_scales{};
  std::optional<Operand> gate{}, residual{}, pre_activation{};  ///< They lie as C does.
  std::optional<Operand>
      offsets{};  ///< With them, B, its scales and the bias have a batch of groups.

  Index m() const { return c.layout.rows; }
  Index n() const { return c.layout.cols; }
  Index k() const { return a.layout.cols; }
  Index batch() const { return c.layout.batch; }
  /// 0 for a product without.
  Index groups() const { return offsets ? b.layout.batch : 0; }
  /// Whether A and B are not simply numbers of one type.
  bool is_coded() const { return a.type != b.type || has_blocks(a.type) || a_scales; }
  bool has_epilogue() const {
    return bias || activation != Activation::none || gate || residual || pre_activation;
  }
  /// Whether it has more than A, B, C and a bias.
  bool has_extras() const {
    return a_scales || b_scales || gate || residual || pre_activation || offsets;
  }
  ByRole<std::optional<Operand>> operands() const {
    return {a, b, c, bias, a_scales, b_scales, gate, residual, pre_activation, offsets};
  }
  /// Real multiplications and additions.
  double flops() const;
  /// Of all its operands.
  Index bytes() const;
};

/// Throws UsageError unless m, n and k are all there. A bias is "row" or "col".
Product make_product(const ProductOptions& options);

/// "tensor", "line" or "1x128", and back.
std::string name_of(ScaleBlocks blocks);
std::optional<ScaleBlocks> scale_blocks_named(std::string_view name);

/// What --math says, else CLGEMM_F32_MATH. Throws UsageError if --math does not suit the type.
F32Math math_of(const ProductOptions& options, Type input);

}  // namespace clgemm::cli
