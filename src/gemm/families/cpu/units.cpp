#include "gemm/families/cpu/units.hpp"

#include "core/text.hpp"
#include "gemm/families/cpu/cores.hpp"
#include "gemm/rewrites/decode.hpp"

#include <cl_kernels.hpp>

namespace clgemm::engine {
namespace {

struct Instruction {
  int unit;
  Type type;
  int width;
  std::string_view set;  ///< As in DeviceFacts::instructions.
};

constexpr std::array instructions{
    Instruction{unit::i16_pairs, Type::i8, 8, "avx2"},
    Instruction{unit::i16_pairs, Type::i8, 16, "avx512bw"},
    Instruction{unit::dot_products, Type::i8, 8, "avx_vnni"},
    Instruction{unit::dot_products, Type::i8, 16, "avx512_vnni"},
    Instruction{unit::dot_products, Type::bf16, 16, "avx512_bf16"},
    Instruction{unit::amx, Type::i8, 16, "amx_int8"},
    Instruction{unit::amx, Type::bf16, 16, "amx_bf16"},
};

}  // namespace

Reason unless_cpu_has(int unit, int width, const Problem& problem, const DeviceFacts& device) {
  if (unit == unit::reals) return std::nullopt;
  const auto* const found = std::ranges::find_if(instructions, [&](const Instruction& one) {
    return one.unit == unit && one.type == common_type(problem) && one.width == width;
  });
  if (found == instructions.end())
    return formatted("unit {} takes no {} at width {}", unit, name_of(common_type(problem)), width);
  if (width > device.vector_width)
    return formatted("the runtime compiles for vectors of {} words", device.vector_width);
  // AMX's sums, and decoded weights, are rounded to bf16 in vector registers.
  const bool rounds = unit == unit::amx && (is_16_bit(problem.c.type) || problem.is_coded());
  for (const std::string_view set : {found->set, rounds ? "avx512_bf16" : found->set})
    if (!device.instructions.contains(set)) return formatted("the device has no {}", set);
  return std::nullopt;
}

std::vector<int> units_for(int width, const Problem& problem, const DeviceFacts& device) {
  const auto has = [&](int unit) { return !unless_cpu_has(unit, width, problem, device); };
  std::vector units{unit::reals};
  // From Sapphire Rapids on, Intel's dot products of bf16 have half the rate of f32's
  // multiply-adds.
  const bool is_slow = common_type(problem) == Type::bf16 && device.vendor == "GenuineIntel" &&
                       device.instructions.contains("avx_vnni");
  if (has(unit::dot_products) && !is_slow) {
    units.push_back(unit::dot_products);
  } else if (has(unit::i16_pairs)) {
    units.push_back(unit::i16_pairs);
  }
  if (has(unit::amx)) units.push_back(unit::amx);
  return units;
}

int word_k(int unit, const Problem& problem) {
  return unit == unit::reals ? 1 : unit == unit::i16_pairs ? 2 : 4 / size_of(common_type(problem));
}

double step_cycles(int unit, int rows, int cols) {
  // Alone, a product of tiles takes 16 cycles. Where threads share a core, loads set the pace.
  if (unit == unit::amx) return std::max(16.0 * rows * cols, 32.0 * (rows + cols));
  return (unit == unit::i16_pairs ? 1.5 : 1) * step_cycles(rows, cols);
}

void use_unit(Product& product, int unit, const Problem& problem) {
  if (unit == unit::reals) return;
  product.source.define("UNIT", unit);
  product.source.define("WORD_K", word_k(unit, problem));
  product.source.include({cl_kernels::x86, cl_kernels::squares});
  if (unit == unit::amx) product.reliance = Reliance::amx;
}

}  // namespace clgemm::engine
