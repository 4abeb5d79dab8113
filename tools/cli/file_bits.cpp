// NumPy has no name for bf16, so programs save its bits, and those of f16, as other two-byte types.
#include "cli/files.hpp"
#include "cli/values.hpp"

#include <cmath>
#include <cstdint>
#include <cstring>

namespace clgemm::cli {
namespace {

/// As bits, integers below this are NaN or next to nothing.
constexpr double small_integers = 4096;

HostMatrix as_bits(const HostMatrix& integers, Type type) {
  HostMatrix matrix(type, integers.layout);
  for (Index place = 0; place < integers.layout.end(); ++place) {
    const double value = load_element(integers.type, integers.bytes.data(), place).real();
    const auto bits = static_cast<std::uint16_t>(static_cast<int>(value));
    std::memcpy(&matrix.bytes[place * size_of(type)], &bits, sizeof bits);
  }
  return matrix;
}

/// Measurements and weights are of like, moderate size. Integers taken for bits are neither.
bool looks_like_data(const HostView& matrix) {
  double count = 0, sum = 0, near = 0;
  const auto each_exponent = [&](auto visit) {
    all_values(matrix, [&](double value) {
      if (value != 0 && std::isfinite(value)) visit(std::log2(std::abs(value)));
      return true;
    });
  };
  each_exponent([&](double exponent) { ++count, sum += exponent; });
  const double mean = sum / std::max(count, 1.0);
  each_exponent([&](double exponent) { near += std::abs(exponent - mean) <= 8 ? 1 : 0; });
  return near >= 0.9 * count && (matrix.type == Type::f16 ? mean > -10 : std::abs(mean) < 40);
}

/// A result may hold anything, so it follows the inputs if they were `known` to be bits.
bool adopt(File& file, std::optional<Type> type, bool known, bool names_bf16) {
  const bool is_untyped =
      file.matrix.type == Type::bf16 && file.format == matrix_io::FileFormat::npy;
  if (is_untyped && names_bf16 && type != Type::f16) type = Type::bf16;
  const bool is_named = type && is_16_bit(*type);
  if (is_untyped && !is_named) {
    // So NumPy saves the bfloat16 of JAX and ml_dtypes.
    if (!known && !looks_like_data(file.view()))
      throw UsageError(file.name + ": its 2-byte elements have no type; say --type bf16 or f16");
    type = Type::bf16;
  } else if (!is_untyped) {
    if (!is_named || !file.may_be_bits) return false;
    if (!known && Magnitudes(file.view()).largest < small_integers) return false;
    file.matrix = as_bits(file.matrix, *type);
    if (!known && !looks_like_data(file.view()))
      throw UsageError(
          "{}: its 2-byte integers may be numbers or the bits of {}; save numbers as float32, and "
          "bits as x.view('V2')",
          file.name, name_of(*type));
  }
  file.matrix.type = *type;
  file.widened = false;
  file.notes.push_back(formatted("read its 2-byte elements as the bits of {}", name_of(*type)));
  return true;
}

bool seems_bits(const std::optional<File>& file) {
  return file && file->may_be_bits && Magnitudes(file->view()).largest >= small_integers &&
         (looks_like_data(as_bits(file->matrix, Type::bf16).view()) ||
          looks_like_data(as_bits(file->matrix, Type::f16).view()));
}

}  // namespace

void adopt_bits(Files& files, const ProductOptions& options) {
  if (!files.a || !files.b) return;
  // As numbers, such an A and B have no product in two bytes.
  if (!options.type && seems_bits(files.result) && seems_bits(files.a) && seems_bits(files.b))
    throw UsageError(
        "the files' 2-byte integers seem to be bits; say --type bf16 or f16, or for numbers f64");
  if (!options.type && is_coded(options) && seems_bits(files.a))
    throw UsageError("{}: its 2-byte integers seem to be bits; say --type bf16 or f16",
                     files.a->name);
  const auto first_16_bit = [](std::initializer_list<std::optional<Type>> types) {
    for (const std::optional<Type>& type : types)
      if (type && is_16_bit(*type)) return type;
    return std::optional<Type>();
  };
  const bool bf16 = first_16_bit({options.type, options.b_type, options.out_type,
                                  options.bias_type}) == Type::bf16;
  const bool a_is_bits = adopt(*files.a, options.type, false, bf16) || files.a->holds_bytes;
  const bool b_is_bits = adopt(*files.b, options.type_of_b(), false, bf16) || files.b->holds_bytes;
  const bool known = a_is_bits && b_is_bits;
  const auto input =
      first_16_bit({options.type ? options.type : files.a->own_type(), options.b_type});
  const auto output = options.out_type ? options.out_type : input;
  if (!output && (files.a->holds_bytes || files.b->holds_bytes) && files.result &&
      files.result->may_be_bits)
    throw UsageError("{}: its 2-byte integers seem to be bits; say --out-type bf16 or f16",
                     files.result->name);
  for (std::optional<File>* file :
       {&files.result, &files.initial_c, &files.gate, &files.residual, &files.pre_activation})
    if (*file) adopt(**file, output, known, bf16);
  if (files.bias) adopt(*files.bias, first_16_bit({options.bias_type, output, input}), known, bf16);
  for (std::optional<File>* file : {&files.a_scales, &files.b_scales})
    if (*file && (*file)->may_be_bits)
      throw UsageError("{}: it holds 2-byte integers; save scales as float32", (*file)->name);
}

}  // namespace clgemm::cli
