#include "cli/judge.hpp"

#include "cli/arithmetic.hpp"
#include "cli/digits.hpp"
#include "cli/host_data.hpp"
#include "cli/underflow.hpp"
#include "cli/values.hpp"
#include "cli/workload.hpp"
#include "core/footprint.hpp"
#include "core/text.hpp"
#include "reference/tolerance.hpp"

namespace clgemm::cli {
namespace {

using reference::Slack;

/// A bound this wide, relative to a typical element, would pass a C of zeros in many places.
constexpr double blinding_blur = 0.5;

/// What rounding in the product's own types can cause, for a comparison in f64.
Slack slack_of_types(const Product& product) {
  const Type input = product.a.type, output = product.c.type;
  if (is_integer(input)) return {};
  const reference::Tolerance store(output, output, 0, 1, Activation::none, F32Math::strict);
  return {.of_result = store.output_unit,
          .absolute = output == sum_type(input) ? 0 : store.output_underflow,
          .arithmetic = input};
}

/// An addend may or may not have been rounded to C's 16 bits before it was added.
Slack slack_of_rounding(const File& addend, Type output, Scalar factor) {
  if (!is_16_bit(output) || addend.matrix.type == output || factor == 0.0) return {};
  double most = 0;
  all_values(addend.matrix.view(), [&](double value) {
    const double error = std::abs(round_to(output, value).real() - value);
    if (std::isfinite(error)) most = std::max(most, error);
    return true;
  });
  return {.absolute = std::abs(factor) * most};
}

class Trial {
 public:
  Trial(ProductOptions options, Files& files, File& a, File& b, File& c)
      : files_(files), a_(a), b_(b), c_(c) {
    const auto complex = [](const std::optional<File>& file) {
      return file && is_complex(file->matrix.type);
    };
    Arithmetic types =
        arithmetic_of(options, a, b, c, complex(files.initial_c) || complex(files.bias));
    const bool is_named = options.type.has_value();
    options.type = types.input;
    options.out_type = types.output;
    if (files.bias && !options.bias_type) {
      options.bias_type = sum_type(types.output);
      of_types_ = slack_of_rounding(*files.bias, types.output, 1);
    }
    judgement_ = {make_product(options, files), std::move(types.assumptions)};
    // A type that the files show is the one that their product had, whatever its tails lost in it.
    if (is_named) refuse_lost_inputs(FileProduct(product(), files));
    if (const Layout& at = product().c.layout; !at.empty() && overlaps_itself(at))
      throw UsageError(
          formatted("with a stride of {}, the matrices of C share memory", at.batch_stride));
  }

  Judgement run() {
    const Printing printing(files_, product());
    take_matrices(any(printing.as_written()));

    examine(printing.as_written());
    if (printing.may_be_rounded(judgement_.findings)) {
      examine(printing.at_random());
      if (wrong()) examine(printing.at_worst());
    } else if (printing.has_two_readings()) {
      judgement_.assumptions.emplace_back("A and B are exact as they are written");
    }
    if (right()) refuse_if_blind(printing.blur(judgement_.slack));
    if (wrong() && !printing.typed().empty())
      judgement_.assumptions.push_back(formatted("the short numbers in {} are exact, not rounded",
                                                 joined(printing.typed(), " and ")));
    judgement_.blur = printing.blur(judgement_.slack);
    return std::move(judgement_);
  }

 private:
  bool right() const { return judgement_.findings.verdict.right(); }
  bool wrong() const { return judgement_.findings.verdict.wrong > 0; }
  const Product& product() const { return judgement_.product; }

  /// Where C's type would change what C says, or is not that of the sums, all is compared in f64.
  void take_matrices(bool few_digits) {
    const Type output = product().c.type;
    const bool in_f64 = (is_integer(output) && few_digits) ||
                        sum_type(output) != sum_type(product().a.type) ||
                        !keeps_its_range(c_, output) ||
                        (files_.initial_c && !keeps_its_range(*files_.initial_c, output));
    const Type wide = is_complex(output) ? Type::c64 : Type::f64;
    Operand c = product().c;
    if (in_f64) {
      c.type = wide;
      of_types_ = of_types_ + slack_of_types(product());
    }
    if (files_.initial_c)
      of_types_ = of_types_ + slack_of_rounding(*files_.initial_c, output, product().beta);

    const auto take_input = [&](File& file, const Operand& operand) {
      return converted(take_matrix(file, operand), {in_f64 ? wide : operand.type, operand.layout});
    };
    data_ = {product(), take_input(a_, product().a), take_input(b_, product().b)};
    result_ = take_matrix(c_, c);
    if (files_.bias && product().bias) data_.bias = take_input(*files_.bias, *product().bias);
    data_.c = files_.initial_c ? take_matrix(*files_.initial_c, c)
                               : diagnosis::unknown_initial_c(c.type, c.layout);
  }

  void examine(const Slack& of_digits) {
    reference::Gemm gemm = data_.gemm(product());
    gemm.slack = of_types_ + of_digits;
    judgement_.slack = of_digits;
    judgement_.findings = diagnosis::examine(gemm, result_.view());
  }

  /// A result that has passed by such a blur must pass without it.
  void refuse_if_blind(double blur) {
    if (blur <= blinding_blur) return;
    examine({});
    if (right()) return;
    throw UsageError(formatted(
        "the files have too few digits to tell: {} is not the exact product of {} and {}, "
        "but printing may have moved it by {:.3g} times a typical element; print more "
        "digits, or save .npy files or raw dumps",
        c_.name, a_.name, b_.name, blur));
  }

  Files& files_;
  File &a_, &b_, &c_;
  Judgement judgement_;
  Slack of_types_;
  Workload data_;
  HostMatrix result_;
};

}  // namespace

Judgement judge(ProductOptions options, Files& files) {
  return Trial(std::move(options), files, files.a.value(), files.b.value(), files.result.value())
      .run();
}

}  // namespace clgemm::cli
