#include "cli/check/judge.hpp"

#include "cli/check/printing.hpp"
#include "cli/values.hpp"
#include "cli/workload.hpp"
#include "core/footprint.hpp"
#include "reference/tolerance.hpp"

namespace clgemm::cli::check {
namespace {

using reference::Slack;

/// A bound this wide, relative to a typical element, would pass a C of zeros in many places.
constexpr double blinding_blur = 0.5;

/// What rounding in the product's own types can cause, for a comparison in f64.
Slack slack_of_types(const Product& product) {
  const Type input = product.a.type, output = product.c.type;
  if (is_integer(input)) return {};
  const reference::Tolerance store({}, output, 0, 1, Activation::none);
  return {.of_result = store.output_unit,
          .absolute = output == sum_type(input) ? 0 : store.output_underflow,
          .arithmetic = input};
}

/// An addend may or may not have been rounded to C's 16 bits before it was added.
Slack slack_of_rounding(const File& addend, Type output, Scalar factor) {
  if (!is_16_bit(output) || addend.matrix.type == output || factor == 0.0) return {};
  double most = 0;
  all_values(addend.view(), [&](double value) {
    const double error = std::abs(round_to(output, value).real() - value);
    if (std::isfinite(error)) most = std::max(most, error);
    return true;
  });
  return {.absolute = std::abs(factor) * most};
}

/// The matrices to compare, and what the way of comparing them must allow for.
struct Comparison {
  Workload data;
  Results results;
  Slack slack;
};

/// Where C's type would change what C says, or is not that of the sums, all is compared in f64.
Comparison take_matrices(const Product& product, Files& files, bool few_digits, Slack slack) {
  const Type output = product.c.type, wide = is_complex(output) ? Type::c64 : Type::f64;
  const bool in_f64 =
      !product.is_coded() &&
      ((is_integer(output) && few_digits) || sum_type(output) != sum_type(product.a.type) ||
       !keeps_its_range(*files.result, output) ||
       (files.initial_c && !keeps_its_range(*files.initial_c, output)));
  if (in_f64) slack = slack + slack_of_types(product);
  if (files.initial_c) slack = slack + slack_of_rounding(*files.initial_c, output, product.beta);
  if (files.residual) slack = slack + slack_of_rounding(*files.residual, output, 1);
  // So may the gate.
  if (files.gate && slack_of_rounding(*files.gate, output, 1).absolute > 0)
    slack.of_size += reference::unit_roundoff(output);

  const auto take_input = [&](File& file, const Operand& operand) {
    return converted(take_matrix(file, operand), {in_f64 ? wide : operand.type, operand.layout});
  };
  const Operand c{in_f64 ? wide : output, product.c.layout};
  Workload data{{take_input(*files.a, product.a), take_input(*files.b, product.b)}, product};
  // A value that C's type cannot hold is wrong, and no reason to refuse the file.
  const auto take_result = [&](File& file) {
    return product.is_coded() && !is_complex(file.matrix.type)
               ? converted(std::move(file.matrix), c)
               : take_matrix(file, c);
  };
  Results results{take_result(*files.result)};
  if (files.pre_activation) results.pre_activation = take_result(*files.pre_activation);
  if (product.a_scales) data.a_scales = take_scales(files.a_scales, *product.a_scales);
  if (product.b_scales) data.b_scales = take_scales(files.b_scales, *product.b_scales);
  if (files.gate) data.gate = take_matrix(*files.gate, c);
  if (files.residual) data.residual = take_matrix(*files.residual, c);
  if (files.offsets && product.offsets)
    data.offsets = take_matrix(*files.offsets, *product.offsets);
  if (files.bias && product.bias) data.bias = take_input(*files.bias, *product.bias);
  data.c = files.initial_c ? take_matrix(*files.initial_c, c)
                           : diagnosis::unknown_initial_c(c.type, c.layout);
  return {std::move(data), std::move(results), slack};
}

}  // namespace

Judgement judge(ProductOptions options, Files& files) {
  const bool is_named = options.type.has_value();
  Judgement judgement{.assumptions = deduce_types(options, files)};
  Slack of_bias;
  if (files.bias && !options.bias_type) {
    options.bias_type = sum_type(*options.out_type);
    of_bias = slack_of_rounding(*files.bias, *options.out_type, 1);
  }
  const Product& product = judgement.product = make_product(options, files);
  for (const auto& [name, is_missing] : {std::pair("A", product.a_scales && !files.a_scales),
                                         {"B", product.b_scales && !files.b_scales}})
    if (is_missing)
      judgement.assumptions.push_back(
          formatted("{}'s scale is 1, since no file gives its scales", name));
  // A type that the files show is the one that their product had, whatever its tails lost in it.
  if (is_named) refuse_lost_inputs(product, files);
  if (const Layout& at = product.c.layout; !at.empty() && overlaps_itself(at))
    throw UsageError("with a stride of {}, the matrices of C share memory", at.batch_stride);

  const Printing printing(files, product);
  const Comparison comparison = take_matrices(product, files, any(printing.as_written()), of_bias);
  const reference::Verdict& verdict = judgement.findings.verdict;
  const auto examine = [&](const Slack& of_digits) {
    reference::Gemm gemm = comparison.data.gemm(comparison.results);
    gemm.knows_c = files.initial_c.has_value();
    gemm.slack = comparison.slack + of_digits;
    judgement.slack = of_digits;
    judgement.blur = printing.blur(of_digits);
    judgement.findings = diagnosis::examine(gemm, comparison.results.c.view());
  };

  examine(printing.as_written());
  if (printing.may_be_rounded(judgement.findings)) {
    examine(printing.at_random());
    if (verdict.wrong > 0) examine(printing.at_worst());
  } else if (printing.has_two_readings()) {
    judgement.assumptions.emplace_back("A and B are exact as they are written");
  }
  // A result that has passed by such a blur must pass without it.
  if (const double blur = judgement.blur; verdict.right() && !(blur <= blinding_blur)) {
    examine({});
    if (!verdict.right())
      throw UsageError(
          "the files have too few digits to tell: {} is not the exact product of {} and {}, "
          "but printing may have moved it by {:.3g} times a typical element; print more "
          "digits, or save .npy files or raw dumps",
          files.result->name, files.a->name, files.b->name, blur);
  }
  if (verdict.wrong > 0 && !printing.typed().empty())
    judgement.assumptions.push_back(formatted("the short numbers in {} are exact, not rounded",
                                              joined(printing.typed(), " and ")));
  return judgement;
}

}  // namespace clgemm::cli::check
