#include "cli/judge.hpp"

#include "cli/arithmetic.hpp"
#include "cli/digits.hpp"
#include "cli/host_data.hpp"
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
  const reference::Tolerance sums(input, sum_type(input), product.k(), product.alpha,
                                  product.activation, product.math);
  const reference::Tolerance store(output, output, 0, 1, Activation::none, F32Math::strict);
  return {.of_size = sums.growth + sums.term_error,
          .of_result = store.output_unit,
          .absolute = output == sum_type(input) ? 0 : store.output_underflow};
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
    options.type = types.input;
    options.out_type = types.output;
    if (files.bias && !options.bias_type) {
      options.bias_type = sum_type(types.output);
      of_types_ = slack_of_rounding(*files.bias, types.output, 1);
    }
    judgement_ = {make_product(options, files), std::move(types.assumptions)};
    if (const Layout& at = product().c.layout; !at.empty() && overlaps_itself(at))
      throw UsageError(
          formatted("with a stride of {}, the matrices of C share memory", at.batch_stride));
  }

  Judgement run() {
    weigh_digits();
    const Slack of_inputs = slack_of_inputs(a_, b_, product());
    const Printing printing = any(of_inputs + judgement_.slack) ? Printing(a_, b_, c_) : Printing();
    const std::vector<std::string> short_files = files_of_short_numbers();
    take_matrices();

    examine();
    if (any(of_inputs) && printing.inputs_are_as_written(judgement_.findings.verdict))
      judgement_.assumptions.emplace_back("A and B are exact as they are written");
    else if (any(of_inputs))
      allow_for_rounded_inputs(of_inputs, printing.typical_result);
    if (!right() && !short_files.empty())
      judgement_.assumptions.push_back(formatted("the short numbers in {} are exact, not rounded",
                                                 joined(short_files, " and ")));

    const Slack& slack = judgement_.slack;
    const double typical = printing.typical_result;
    const double widening =
        slack.of_size * std::abs(product().alpha) * printing.typical_terms + slack.absolute;
    judgement_.blur = slack.of_result + (typical > 0 ? widening / typical : 0);
    return std::move(judgement_);
  }

 private:
  bool right() const { return judgement_.findings.verdict.right(); }
  const Product& product() const { return judgement_.product; }

  std::vector<std::string> files_of_short_numbers() const {
    std::vector<std::string> names;
    for (const File* file : {&a_, &b_, &c_})
      if (file->is_text() && !any(slack_of_result(*file)) && !all_whole(file->matrix.view()))
        names.push_back(file->name);
    return names;
  }

  void weigh_digits() {
    Slack& slack = judgement_.slack;
    slack = slack_of_result(c_);
    if (is_integer(product().c.type)) {
      // Less than half cannot have moved a whole number.
      if (slack.of_result * largest_of(c_.matrix.view()) + slack.absolute < 0.5) slack = {};
      return;
    }
    if (files_.initial_c) slack = slack + slack_of_addend(*files_.initial_c, product().beta);
    if (files_.bias) slack = slack + slack_of_addend(*files_.bias, 1);
  }

  /// Where C's type would change what C says, or is not that of the sums, all is compared in f64.
  void take_matrices() {
    const Type output = product().c.type;
    const bool in_f64 = (is_integer(output) && any(judgement_.slack)) ||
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
    if (files_.initial_c) {
      data_.c = take_matrix(*files_.initial_c, c);
    } else {
      data_.c = blank({c.type, Layout::dense(1, 1)});
      data_.c.layout = data_.c.layout.broadcast(product().m(), product().n(), product().batch());
    }
  }

  void examine() {
    reference::Gemm gemm = data_.gemm(product());
    gemm.slack = of_types_ + judgement_.slack;
    judgement_.findings = diagnosis::examine(gemm, result_.view());
  }

  /// Roundings of random sign grow as the root of k. Only if that is too little, as for constant
  /// matrices, are they allowed to add up.
  void allow_for_rounded_inputs(const Slack& worst, double typical) {
    const Slack before = judgement_.slack;
    const double usual_share = 5 / std::sqrt(static_cast<double>(product().k()));
    Slack allowed = worst;
    if (usual_share < 1 && worst.absolute > notable_blur * typical) {
      allowed.absolute *= usual_share;
      judgement_.slack = before + allowed;
      examine();
    }
    if (!right()) {
      allowed = worst;
      judgement_.slack = before + allowed;
      examine();
    }
    if (!right() || allowed.absolute <= blinding_blur * typical) return;
    throw UsageError(
        formatted("{} and {} have too few digits to tell: C is not their exact product, but their "
                  "rounding could move "
                  "it by {:.3g}, and its elements are about {:.3g}; print more digits, or save "
                  ".npy or raw dumps",
                  a_.name, b_.name, allowed.absolute, typical));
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
