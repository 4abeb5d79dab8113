// In which types someone else's product is taken to have been computed.
#include "cli/check/judge.hpp"
#include "cli/values.hpp"

#include <array>
#include <charconv>
#include <limits>

namespace clgemm::cli::check {
namespace {

Type complex_type(Type type) { return is_double(type) ? Type::c64 : Type::c32; }

bool is_real_whole(Scalar value) { return value.imag() == 0 && is_whole(value); }

/// Whether `value` is what pandas and std::format print for an f32: the fewest digits that tell it
/// from its neighbours, which may lie further from it than those digits suggest.
bool names_an_f32(double value) {
  std::array<char, 32> text{};
  const char* end = std::to_chars(text.begin(), text.end(), static_cast<float>(value)).ptr;
  double named = 0;
  std::from_chars(text.begin(), end, named);
  return named == value;
}

/// Whether all finite values are numbers of `type`, as far as their digits show.
bool all_of_type(const HostView& matrix, const matrix_io::Digits& digits, Type type) {
  const auto is_of_type = [&](double value) {
    const double distance = std::abs(round_to(type, value).real() - value);
    return !std::isfinite(value) ||
           distance <= (digits.relative + 0x1p-52) * std::abs(value) + digits.absolute ||
           (round_to(type, value) == round_to(Type::f32, value) && names_an_f32(value));
  };
  return matrix.type == type || all_values(matrix, is_of_type);
}

/// Text whose many digits leave no doubt, as np.savetxt writes float32.
bool is_f32_in_full(const File& file) {
  const auto is_f32 = [](double x) {
    return std::isnan(x) || std::abs(round_to(Type::f32, x).real() - x) <= 1e-14 * std::abs(x);
  };
  return file.is_text() && !all_whole(file.view()) && all_values(file.view(), is_f32) &&
         !all_of_type(file.view(), {}, Type::f16);
}

struct Deduction {
  const ProductOptions& options;
  const File &a, &b, &c;
  std::optional<Type> c_type = options.out_type ? options.out_type : c.own_type();
  std::vector<std::string> assumptions{};

  /// A real type, and the reason for it.
  std::pair<Type, std::string> input() const {
    const auto both_are = [&](Type type) { return a.own_type() == type && b.own_type() == type; };
    if (both_are(Type::i8) && is_real_whole(options.alpha) && is_real_whole(options.beta) &&
        (c_type ? is_integer(*c_type) : all_whole(c.view())))
      return {Type::i8, "A and B are i8, and C holds integers"};
    for (const Type type : {Type::f16, Type::bf16})
      if (both_are(type)) return {type, formatted("A and B are {}", name_of(type))};

    const std::optional<std::string> sign = sign_of_f32();
    if (!sign && has_whole_inputs())
      return {Type::f64, "A and B are whole numbers, and no file shows a narrower type"};
    if (!sign) return {Type::f64, "no file shows a narrower type"};
    if (keeps_its_range(a, Type::f32) && keeps_its_range(b, Type::f32)) return {Type::f32, *sign};
    return {Type::f64, "A or B lies beyond the range of f32"};
  }

  /// A real type.
  Type output(Type input) {
    if (is_integer(input)) return Type::i32;
    if (c_type && is_16_bit(*c_type)) return *c_type;
    if (!is_16_bit(input)) return c_type && has_f32_math(*c_type) ? Type::f32 : real_type(input);
    const bool narrow = c_shows(input);
    assumptions.push_back(formatted(
        "C is {}, since its values are {} {} numbers (--out-type says otherwise)",
        name_of(narrow ? input : Type::f32), narrow ? "all" : "not plainly", name_of(input)));
    return narrow ? input : Type::f32;
  }

  /// Of mixed types, blocks or scales, which go with any of three.
  Type output_of_coded() {
    if (c_type && is_16_bit(*c_type)) return *c_type;
    const std::array narrow = options.type == Type::f16 ? std::array{Type::f16, Type::bf16}
                                                        : std::array{Type::bf16, Type::f16};
    const auto* shown = std::ranges::find_if(narrow, [&](Type type) { return c_shows(type); });
    const Type type = shown == narrow.end() ? Type::f32 : *shown;
    if (type == c_type) return type;
    assumptions.push_back(
        formatted("C is {}, since its values are {} numbers (--out-type says otherwise)",
                  name_of(type), type == Type::f32 ? "not plainly 16-bit" : "all such"));
    return type;
  }

  bool has_whole_inputs() const { return all_whole(a.view()) && all_whole(b.view()); }

  /// Zeros and small whole numbers belong to every type, and a product of whole numbers is not
  /// rounded.
  bool c_shows(Type type) const {
    const double small = type == Type::bf16 ? 0x1p8 : type == Type::f16 ? 0x1p11 : 0x1p24;
    return all_of_type(c.view(), c.digits, type) && Magnitudes(c.view()).largest > 0 &&
           !(all_whole(c.view(), small) && is_real_whole(options.alpha) && has_whole_inputs());
  }

  std::optional<std::string> sign_of_f32() const {
    if (options.math.value_or(F32Math::strict) != F32Math::strict) return "--math is given";
    for (const auto& [role, type] :
         {std::pair("A", a.own_type()), {"B", b.own_type()}, {"C", c_type}})
      if (type && !is_integer(*type) && !is_double(*type))
        return formatted("{} is {}", role, name_of(*type));
    for (const File* input : {&a, &b})
      if (is_double(input->own_type().value_or(Type::f32))) return std::nullopt;
    if (options.out_type) return std::nullopt;
    if (is_f32_in_full(a) && is_f32_in_full(b)) return "the values of A and B are all f32 numbers";
    if (c.widened || c_type == Type::i32 || !c_shows(Type::f32)) return std::nullopt;
    return c.is_text() ? "C's values are f32 numbers, to the digits shown"
                       : "C's values are all f32 numbers";
  }
};

void check_sense(Type input, Type output, const ProductOptions& options) {
  if (output == Type::i8 || is_integer(input) != is_integer(output) ||
      is_complex(input) != is_complex(output))
    throw UsageError("a product of {} cannot give {}", name_of(input), name_of(output));
  const Type sums = sum_type(input);
  for (const auto& [flag, value] :
       {std::pair("--alpha", options.alpha), {"--beta", options.beta}}) {
    const Scalar rounded = round_to(sums, value);
    if (is_integer(sums)
            ? rounded != value
            : is_finite(rounded) != is_finite(value) || (value.imag() != 0 && !is_complex(sums)))
      throw UsageError("{} is no number of {}, in which {} is summed", flag, name_of(sums),
                       name_of(input));
  }
}

}  // namespace

std::vector<std::string> deduce_types(ProductOptions& options, const Files& files) {
  Deduction deduction{options, files.a.value(), files.b.value(), files.result.value()};
  std::vector<std::string>& assumptions = deduction.assumptions;
  if (is_coded(options)) {
    options.type = options.type.value_or(Type::f32);
    if (!options.out_type) options.out_type = deduction.output_of_coded();
    if (options.out_type != Type::f32 && !is_16_bit(*options.out_type))
      throw UsageError("a product of {} and {} gives f32, f16 or bf16, not {}",
                       name_of(*options.type), name_of(options.b_type.value_or(*options.type)),
                       name_of(*options.out_type));
    check_sense(Type::f32, *options.out_type, options);
    return assumptions;
  }
  if (!options.type) {
    const auto [type, reason] = deduction.input();
    assumptions.push_back(
        formatted("{} arithmetic, since {} (--type says otherwise)", name_of(type), reason));
    bool complex = options.alpha.imag() != 0 || options.beta.imag() != 0;
    for (const auto& [role, file] : files.given()) complex |= is_complex(file->matrix.type);
    options.type = complex ? complex_type(type) : type;
  }
  if (!options.out_type) {
    const Type type = deduction.output(*options.type);
    options.out_type = is_complex(*options.type) ? complex_type(type) : type;
  }
  if (options.type == Type::i8 && files.result->own_type() == Type::i8)
    assumptions.emplace_back("sums in i32, though C is i8: a sum that wrapped there is wrong");
  check_sense(*options.type, *options.out_type, options);
  if ((files.gate || files.residual || files.pre_activation) &&
      (is_complex(*options.type) || is_integer(*options.type)))
    throw UsageError(
        "a gate, a residual and a pre-activation are for real floating-point types, not {}",
        name_of(*options.out_type));
  return assumptions;
}

bool keeps_its_range(const File& file, Type type) {
  const HostView values = file.view();
  if (is_integer(type) || !is_double(values.type) || is_double(type)) return in_range(values, type);
  const double largest = Magnitudes(values).largest;
  return is_finite(round_to(type, largest)) && (largest >= std::numeric_limits<float>::min() ||
                                                (all_of_type(values, file.digits, type) &&
                                                 (largest == 0 || round_to(type, largest) != 0.0)));
}

}  // namespace clgemm::cli::check
