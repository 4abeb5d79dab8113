// A product as models have them, on values whose sums are exact: any formats, scales, groups, and
// the matrices beside C.
#pragma once

#include "support/rig.hpp"

namespace clgemm::test {

/// The rows of A or columns of B, and the steps of k, that share a scale. 0 stands for all.
struct ScaleBlocks {
  Index outer = 0, depth = 0;
};

struct LayerSpec {
  Index m = 1, n = 1, k = 256;
  std::string plan = {};
  Type a = Type::f32, b = Type::f32, c = Type::f32;
  ScaleBlocks a_scales = {}, b_scales = {};  ///< Where the type takes them.
  bool a_along_k = true, b_along_k = true, c_by_rows = true;
  Index padding = 0;      ///< After each row or column: elements, or blocks.
  Index byte_offset = 0;  ///< Of B.
  Index batch = 1;
  std::vector<std::int32_t> offsets = {};  ///< Of the groups.
  double alpha = 1, beta = 0;
  bool bias = false;
  Activation activation = Activation::none;
  bool gate = false, residual = false, pre_activation = false;
};

std::ostream& operator<<(std::ostream& out, const LayerSpec& spec);

/// Each operand has a buffer of exactly its size, with NaN in every gap.
class Layer {
 public:
  Layer(const Rig& rig, LayerSpec wanted);

  void enqueue() const;
  /// Enqueues it, and checks every output, its gaps, and that no program has failed.
  void run() const;

  LayerSpec spec;
  Matrix a, b, c;
  GemmOptions options;

 private:
  Matrix add(Operand& operand, Type type, Layout layout, bool are_scales = false,
             Index byte_offset = 0);
  double before_activation(Index entry, Index row, Index col) const;

  const Rig& rig_;
  std::uint64_t draws_ = 0;
  Operand a_, b_, c_, a_scales_, b_scales_, bias_, gate_, residual_, pre_activation_, offsets_;
  std::vector<double> a_values_, b_values_;  ///< Decoded and scaled, line by line.
};

inline void check_layer(const Rig& rig, const LayerSpec& spec) { Layer(rig, spec).run(); }

}  // namespace clgemm::test
