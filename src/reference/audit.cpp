#include "reference/audit.hpp"

#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "platform/parallel.hpp"
#include "reference/tolerance.hpp"

#include <cstring>

namespace clgemm::reference {
namespace {

/// From here on, the worst case of a sum would excuse a missing term.
constexpr Index long_sum = 1 << 12;

/// The terms of an output from which a sample will do, where one may.
constexpr Index least_sampled = 1 << 22;

/// The diagonals of verify_sample(), and the last element, where kernels have their tails.
bool is_in_sample(Position at, const Layout& of) {
  const bool is_last = at.row + 1 == of.rows && at.col + 1 == of.cols;
  return (at.row - at.col) % sample_period == 0 || is_last;
}

/// Most of the time goes to touching new pages, so all cores do it.
Bytes copy_of(const Bytes& bytes) {
  constexpr Index share = 1 << 21;
  const Index size = std::ssize(bytes);
  Bytes copy(bytes.size());
  platform::parallel_for(ceil_div(size, share), [&](Index task) {
    const Index first = task * share;
    std::memcpy(copy.data() + first, bytes.data() + first, std::min(share, size - first));
  });
  return copy;
}

/// What one thread has seen.
struct alignas(64) Score {
  std::optional<Comparison> wrong;
  long double error_squared = 0, exact_squared = 0;

  void add(Scalar got, const Value& exact) {
    if (!is_finite(exact.rounded()) || !is_finite(got)) return;
    const Value error = got - exact;
    error_squared += error.real * error.real + error.imag * error.imag;
    exact_squared += exact.real * exact.real + exact.imag * exact.imag;
  }
};

Comparison compare(const Tolerance& tolerance, Scalar got, const Value& exact, double whole_below) {
  const Scalar value = exact.rounded();
  if (!is_finite(value)) return tolerance.compare(got, {value});
  const auto size = static_cast<double>(exact.size);
  if (size > 0 && (size >= whole_below || !is_whole(value)))
    return tolerance.compare(got, {value, size, size});
  const Scalar expected = round_to(tolerance.output_type, value);
  return {
      .got = got, .expected = expected, .error = got == expected ? 0 : std::abs(got - expected)};
}

/// A 16-bit solution is rounded after the elements that follow from it have been computed.
Slack slack_of_solution(Type type, Index terms) {
  if (!is_16_bit(type)) return {};
  return {.of_size = unit_roundoff(type),
          .absolute = type == Type::f16 ? 0x1p-24 * static_cast<double>(terms) : 0};
}

std::string text_of(Scalar z) {
  return z.imag() == 0 ? formatted("{}", z.real()) : formatted("{}{:+}i", z.real(), z.imag());
}

}  // namespace

Audit::Audit(const HostMatrix& before, const HostMatrix& after, const Standard& standard)
    : before_(before), after_(after), standard_(standard) {
  if (after.type != before.type || after.bytes.size() != before.bytes.size()) {
    throw Error(
        Status::invalid_argument,
        formatted("the result is {} bytes of {}, but its operand is {} of {}", after.bytes.size(),
                  name_of(after.type), before.bytes.size(), name_of(before.type)));
  }
}

void Audit::expect(const Stored& output, const Formula& formula, const Slack& slack) {
  const Tolerance tolerance(Arithmetic::of(standard_.input, standard_.math), before_.type,
                            formula.terms, 1, Activation::none,
                            formula.terms < long_sum ? Bound::worst_case : Bound::usual, slack);
  const bool whole = standard_.whole && formula.keeps_whole;
  const double whole_below = whole ? 1 / unit_roundoff(sum_type(before_.type)) : 0;
  const Stored got = result(output);
  const Walk walk(output, formula.terms);
  std::vector<Score> scores(walk.shares());
  const bool samples = standard_.samples && output.count() * formula.terms >= least_sampled;
  walk([&](Index share, const Run& run) {
    Score& score = scores[share];
    for (Index i = 0; i < run.count; ++i) {
      const Position at = run[i];
      if (samples && !is_in_sample(at, output.layout())) continue;
      const Value exact = formula.value(at);
      const Scalar value = got[at];
      score.add(value, exact);
      if (score.wrong || value == exact.rounded()) continue;
      const Comparison c = compare(tolerance, value, exact, whole_below);
      if (!c.right()) score.wrong = {at.entry, at.row, at.col, c.got, c.expected, c.error, c.bound};
    }
  });
  for (const Score& score : scores) {
    if (score.wrong) note(*score.wrong);
    error_squared_ += score.error_squared;
    exact_squared_ += score.exact_squared;
  }
  outputs_.push_back(output);
}

void Audit::expect(const Update& update) {
  const Update live{update.live_products(), update.beta, update.c};
  const Stored got = result(update.c);
  if (is_large(update.c, live.products)) {
    verify_as_gemm(live, [&](Position at) { return got[at]; }, {});
  } else {
    expect(update.c, update.formula());
  }
  // BLAS returns early from an update that adds nothing, and leaves the diagonal as it was.
  const bool idle = live.products.empty() && update.beta == 1.0 && after_.bytes == before_.bytes;
  if (update.c.symmetry() == Symmetry::hermitian && !idle) check_real_diagonal(update.c);
}

void Audit::expect(const Solve& solve) {
  const Stored x = result(solve.b);
  const Slack slack = slack_of_solution(before_.type, solve.a.width());
  const Update residual{
      {solve.from_left ? Product{1, solve.a, x} : Product{1, x, solve.a}}, 0, solve.b};
  if (solve.alpha != 0.0 && is_large(solve.b, residual.products)) {
    verify_as_gemm(
        residual, [&](Position at) { return solve.alpha * solve.b[at]; }, slack);
  } else {
    expect(solve.b, solve.formula(x), slack);
  }
}

// verify() is far quicker, but it multiplies a structure's zeros and lets a near tie round
// either way. Where that could matter, it is kept for products that are too large without it.
bool Audit::is_large(const Stored& output, const std::vector<Product>& products) const {
  if (products.empty()) return false;
  const Product& first = products.front();
  const Layout& at = output.layout();
  const Index depth = first.left.layout().cols;
  const bool plain = first.left.structure().is_plain() && first.right.structure().is_plain();
  const Index affordable = plain && !standard_.whole ? 1 << 16 : 1 << 25;
  return std::min({at.rows, at.cols, depth}) > 8 &&
         at.batch * at.rows * at.cols * depth > affordable;
}

// Several products are one, of their left factors side by side and their right ones stacked.
void Audit::verify_as_gemm(const Update& update, const std::function<Scalar(Position)>& got,
                           const Slack& slack) {
  const Layout& at = update.c.layout();
  const Index each = update.products.front().left.layout().cols;
  const Index depth = each * std::ssize(update.products);
  const HostMatrix a = tabulate(standard_.input, at.batch, at.rows, depth, [&](Position p) {
    return update.products[p.col / each].left[{p.entry, p.row, p.col % each}];
  });
  const HostMatrix b =
      tabulate(sum_type(standard_.input), at.batch, depth, at.cols, [&](Position p) {
        const Product& product = update.products[p.row / each];
        return product.alpha * product.right[{p.entry, p.row % each, p.col}];
      });
  const HostMatrix after = tabulate(before_.type, at.batch, at.rows, at.cols, got);
  const HostMatrix before = tabulate(before_.type, update.beta == 0.0 ? 0 : at.batch, at.rows,
                                     at.cols, [&](Position p) { return update.c[p]; });
  const Gemm gemm{.a = a.view(),
                  .b = b.view(),
                  .beta = update.beta,
                  .c = (update.beta == 0.0 ? after : before).view(),
                  .math = Arithmetic::of(standard_.input, standard_.math).math,
                  .slack = standard_.whole ? Slack{} : slack,
                  .whole_numbers = standard_.whole};
  const bool samples = standard_.samples && is_worth_sampling(gemm);
  const Verdict verdict = samples ? verify_sample(gemm, after.view()) : verify(gemm, after.view());
  if (verdict.wrong > 0) note(verdict.mismatches.front());
  error_squared_ += verdict.relative_error * verdict.relative_error;
  exact_squared_ += 1;
  outputs_.push_back(update.c);
}

void Audit::check_real_diagonal(const Stored& output) {
  for (Index entry = 0; entry < output.layout().batch; ++entry) {
    for (Index i = 0; i < output.layout().rows; ++i) {
      const Scalar got =
          load_element(after_.type, after_.bytes.data(), output.index({entry, i, i}));
      if (got.imag() != 0) note({entry, i, i, got, got.real(), std::abs(got.imag())});
    }
  }
}

void Audit::note(const Comparison& wrong) {
  if (!wrong_) wrong_ = wrong;
}

std::string Audit::fault() const {
  if (wrong_) {
    return formatted("element ({}, {}) of entry {} is {}, but must be {} within {:.3g}",
                     wrong_->row, wrong_->col, wrong_->entry, text_of(wrong_->got),
                     text_of(wrong_->expected), wrong_->bound);
  }
  const Index size = size_of(before_.type);
  Index covered = 0;
  for (const Stored& output : outputs_) covered += output.count() * output.layout().batch * size;
  if (covered == std::ssize(before_.bytes)) return {};

  Bytes undone = copy_of(after_.bytes);
  for (const Stored& output : outputs_) {
    const Walk walk(output);
    walk([&](Index, const Run& run) {
      for (Index i = 0; i < run.count; ++i) {
        const Index byte = output.index(run[i]) * size;
        std::memcpy(undone.data() + byte, before_.bytes.data() + byte, size);
      }
    });
  }
  if (undone == before_.bytes) return {};
  const Index stray =
      std::mismatch(undone.begin(), undone.end(), before_.bytes.begin()).first - undone.begin();
  return formatted("place {} of its memory is no part of the output, but has become {}",
                   stray / size,
                   text_of(load_element(after_.type, after_.bytes.data(), stray / size)));
}

double Audit::relative_error() const {
  return error_squared_ == 0 ? 0 : static_cast<double>(std::sqrt(error_squared_ / exact_squared_));
}

}  // namespace clgemm::reference
