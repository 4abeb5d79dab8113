#include "cli/arithmetic.hpp"

#include "cli/values.hpp"
#include "core/text.hpp"

#include <limits>

namespace clgemm::cli {
namespace {

Type complex_type(Type type) { return is_double(type) ? Type::c64 : Type::c32; }

bool is_real_whole(Scalar value) { return value.imag() == 0 && is_whole(value); }

/// Up to this, `type` holds every whole number.
double whole_limit(Type type) {
  return type == Type::bf16 ? 0x1p8 : type == Type::f16 ? 0x1p11 : 0x1p24;
}

class Deduction {
 public:
  Deduction(const ProductOptions& options, const File& a, const File& b, const File& c)
      : options_(options),
        a_(a),
        b_(b),
        c_(c),
        c_type_(options.out_type ? options.out_type : c.own_type()) {}

  /// A real type.
  Type input() {
    const auto is = [](const File& file, Type type) { return file.own_type() == type; };
    if (is(a_, Type::i8) && is(b_, Type::i8) && is_real_whole(options_.alpha) &&
        is_real_whole(options_.beta) &&
        (c_type_ ? is_integer(*c_type_) : all_whole(c_.matrix.view())))
      return assume(Type::i8, "A and B are i8, and C holds integers");
    for (const Type type : {Type::f16, Type::bf16})
      if (is(a_, type) && is(b_, type))
        return assume(type, formatted("A and B are {}", name_of(type)));

    const std::optional<std::string> sign = sign_of_f32();
    if (!sign) {
      const bool integers = all_whole(a_.matrix.view()) && all_whole(b_.matrix.view());
      return assume(Type::f64, integers
                                   ? "A and B are whole numbers, and no file shows a narrower type"
                                   : "no file shows a narrower type");
    }
    if (keeps_its_range(a_, Type::f32) && keeps_its_range(b_, Type::f32))
      return assume(Type::f32, *sign);
    return assume(Type::f64, "A or B lies beyond the range of f32");
  }

  Type output(Type input) {
    if (options_.out_type) return *options_.out_type;
    if (is_integer(input)) return Type::i32;
    if (c_type_ && is_16_bit(*c_type_)) return *c_type_;
    if (is_16_bit(input)) {
      const bool narrow = shows(c_, input);
      assumptions.push_back(formatted(
          "C is {}, since its values are {} {} numbers (--out-type says otherwise)",
          name_of(narrow ? input : Type::f32), narrow ? "all" : "not plainly", name_of(input)));
      return narrow ? input : Type::f32;
    }
    return c_type_ && has_f32_math(*c_type_) ? Type::f32 : real_type(input);
  }

  std::vector<std::string> assumptions;

 private:
  Type assume(Type type, std::string_view reason) {
    assumptions.push_back(
        formatted("{} arithmetic, since {} (--type says otherwise)", name_of(type), reason));
    return type;
  }

  /// Zeros and small whole numbers belong to every type, and a product of whole numbers is not
  /// rounded.
  bool shows(const File& file, Type type) const {
    const HostView values = file.matrix.view();
    return all_of_type(values, file.digits, type) && largest_of(values) > 0 &&
           !(all_whole(values, whole_limit(type)) && is_real_whole(options_.alpha) &&
             all_whole(a_.matrix.view()) && all_whole(b_.matrix.view()));
  }

  /// Text whose many digits leave no doubt, as np.savetxt writes float32.
  static bool is_f32_in_full(const File& file) {
    const HostView values = file.matrix.view();
    return file.is_text() && !all_whole(values) &&
           all_values(values,
                      [](double x) {
                        return std::isnan(x) ||
                               std::abs(round_to(Type::f32, x).real() - x) <= 1e-14 * std::abs(x);
                      }) &&
           !all_of_type(values, {}, Type::f16);
  }

  std::optional<std::string> sign_of_f32() const {
    if (options_.math.value_or(F32Math::strict) != F32Math::strict) return "--math is given";
    for (const auto& [role, type] :
         {std::pair("A", a_.own_type()), std::pair("B", b_.own_type()), std::pair("C", c_type_)})
      if (type && !is_integer(*type) && !is_double(*type))
        return formatted("{} is {}", role, name_of(*type));
    for (const File* input : {&a_, &b_})
      if (is_double(input->own_type().value_or(Type::f32))) return std::nullopt;
    if (options_.out_type) return std::nullopt;
    if (is_f32_in_full(a_) && is_f32_in_full(b_))
      return "the values of A and B are all f32 numbers";
    if (c_.widened || c_type_ == Type::i32 || !shows(c_, Type::f32)) return std::nullopt;
    return c_.is_text() ? "C's values are f32 numbers, to the digits shown"
                        : "C's values are all f32 numbers";
  }

  const ProductOptions& options_;
  const File &a_, &b_, &c_;
  std::optional<Type> c_type_;
};

void check_sense(const Arithmetic& types, const ProductOptions& options) {
  if (types.output == Type::i8 || is_integer(types.input) != is_integer(types.output) ||
      is_complex(types.input) != is_complex(types.output))
    throw UsageError(
        formatted("a product of {} cannot give {}", name_of(types.input), name_of(types.output)));
  const Type sums = sum_type(types.input);
  for (const auto& [flag, value] :
       {std::pair("--alpha", options.alpha), std::pair("--beta", options.beta)}) {
    const Scalar rounded = round_to(sums, value);
    if (is_integer(sums)
            ? rounded != value
            : is_finite(rounded) != is_finite(value) || (value.imag() != 0 && !is_complex(sums)))
      throw UsageError(formatted("{} is no number of {}, in which {} is summed", flag,
                                 name_of(sums), name_of(types.input)));
  }
}

}  // namespace

Arithmetic arithmetic_of(const ProductOptions& options, const File& a, const File& b, const File& c,
                         bool complex_addend) {
  Deduction deduction(options, a, b, c);
  Type input = options.type ? *options.type : deduction.input();
  bool complex = complex_addend || options.alpha.imag() != 0 || options.beta.imag() != 0;
  for (const File* file : {&a, &b, &c}) complex |= is_complex(file->matrix.type);
  if (complex && !options.type) input = complex_type(input);
  Type output = deduction.output(input);
  if (is_complex(input) && !options.out_type) output = complex_type(output);
  if (input == Type::i8 && c.own_type() == Type::i8)
    deduction.assumptions.emplace_back(
        "sums in i32, though C is i8: a sum that wrapped there is wrong");

  Arithmetic types{input, output, std::move(deduction.assumptions)};
  check_sense(types, options);
  return types;
}

bool keeps_its_range(const File& file, Type type) {
  const HostView values = file.matrix.view();
  if (is_integer(type) || !is_double(values.type) || is_double(type)) return in_range(values, type);
  const double largest = largest_of(values);
  return is_finite(round_to(type, largest)) && (largest >= std::numeric_limits<float>::min() ||
                                                (all_of_type(values, file.digits, type) &&
                                                 (largest == 0 || round_to(type, largest) != 0.0)));
}

}  // namespace clgemm::cli
