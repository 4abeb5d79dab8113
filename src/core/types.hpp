// What there is to know about element types and activations, and their names.
#pragma once

#include "core/format.hpp"

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>

namespace clgemm {

inline constexpr auto all_types = [] {
  std::array<Type, formats.size()> types{};
  for (std::size_t row = 0; row < formats.size(); ++row) types[row] = formats[row].type;
  return types;
}();
/// All but fp8 and the blocks.
inline constexpr std::array plain_types{Type::f32, Type::f64,  Type::c32, Type::c64,
                                        Type::f16, Type::bf16, Type::i8,  Type::i32};
inline constexpr std::array block_types{Type::q4_0, Type::q8_0, Type::q4_k,
                                        Type::q5_k, Type::q6_k, Type::mxfp4};
/// Those in which A and B are multiplied as they are, if both have the same.
inline constexpr std::array input_types{Type::f32, Type::f64,  Type::c32, Type::c64,
                                        Type::f16, Type::bf16, Type::i8};
inline constexpr std::array all_f32_maths{F32Math::strict, F32Math::split, F32Math::tf32};
inline constexpr std::array all_activations{Activation::none, Activation::relu, Activation::gelu,
                                            Activation::gelu_tanh, Activation::silu};

constexpr bool is_complex(Type type) { return type == Type::c32 || type == Type::c64; }
constexpr bool is_double(Type type) { return type == Type::f64 || type == Type::c64; }
constexpr bool is_16_bit(Type type) { return type == Type::f16 || type == Type::bf16; }
constexpr bool is_integer(Type type) { return type == Type::i8 || type == Type::i32; }
constexpr bool has_f32_math(Type type) { return type == Type::f32 || type == Type::c32; }
constexpr bool is_fp8(Type type) { return type == Type::e4m3 || type == Type::e5m2; }
constexpr bool has_blocks(Type type) { return format_of(type).block_length > 1; }
/// Whether a matrix of this type has scales beside it, in a floating-point product.
constexpr bool takes_scales(Type type) { return is_fp8(type) || type == Type::i8; }

/// Real numbers per element.
constexpr int parts_of(Type type) { return is_complex(type) ? 2 : 1; }

/// Bytes per element, or per block.
constexpr int size_of(Type type) { return format_of(type).block_bytes; }

/// What its address must be a multiple of.
constexpr int alignment_of(Type type) {
  return has_blocks(type) ? 2 - size_of(type) % 2 : size_of(type) / parts_of(type);
}

/// The type in which products of `type` are summed.
constexpr Type sum_type(Type type) { return format_of(type).computes_as; }

/// That of the parts of a complex type.
constexpr Type real_type(Type type) { return format_of(type).part; }

inline bool is_finite(Scalar z) { return std::isfinite(z.real()) && std::isfinite(z.imag()); }

/// Both parts; Inf counts, and NaN does not.
inline bool is_whole(Scalar z) { return z == Scalar(std::rint(z.real()), std::rint(z.imag())); }

std::string_view name_of(Type type);
std::string_view name_of(Activation activation);
std::string_view name_of(F32Math math);
std::optional<Type> type_named(std::string_view name);
std::optional<Activation> activation_named(std::string_view name);
std::optional<F32Math> f32_math_named(std::string_view name);

}  // namespace clgemm
