#include "cli/wrapping.hpp"

#include "cli/values.hpp"
#include "core/text.hpp"
#include "reference/parallel.hpp"

#include <numeric>
#include <span>

namespace clgemm::cli {
namespace {

using Terms = std::span<const std::int8_t>;

Index dot(Terms x, Terms y) {
  constexpr std::size_t run = 1 << 16;  // So many terms cannot wrap.
  Index sum = 0;
  for (std::size_t at = 0; at < x.size(); at += run) {
    const Terms part = x.subspan(at, std::min(run, x.size() - at));
    sum += std::inner_product(part.begin(), part.end(), &y[at], std::int32_t{0});
  }
  return sum;
}

/// The rows of A in one entry of the batch.
class Rows {
 public:
  Rows(const FileProduct& given, Index entry)
      : k_(given.k), values_(given.m * k_), norms_(given.m) {
    for (Index row = 0; row < given.m; ++row) {
      for (Index i = 0; i < k_; ++i)
        values_[row * k_ + i] = static_cast<std::int8_t>(given.a.at(entry, row, i).real());
      norms_[row] = std::sqrt(static_cast<double>(dot(at(row), at(row))));
    }
  }

  Terms at(Index row) const { return Terms(values_).subspan(row * k_, k_); }
  double norm(Index row) const { return norms_[row]; }

 private:
  Index k_;
  std::vector<std::int8_t> values_;
  std::vector<double> norms_;
};

}  // namespace

void refuse_wrapping(const FileProduct& given) {
  constexpr double limit = 0x1p31;
  const double alpha = given.alpha.real();
  if (!is_integer(given.output)) return;
  double most = std::abs(alpha) * static_cast<double>(given.k) * 128 * 128;
  for (const FileProduct::Addend& addend : given.addends)
    most += std::abs(addend.factor) * largest_of(addend.view);
  // Values that i8 cannot hold are refused where they are converted.
  if (most < limit || !in_range(given.a.view, Type::i8) || !in_range(given.b.view, Type::i8))
    return;

  const FileProduct transposed = given.transposed();
  for (Index entry = 0; entry < given.batch; ++entry) {
    const Rows rows(given, entry), cols(transposed, entry);
    reference::parallel_for(given.m, [&](Index row) {
      for (Index col = 0; col < given.n; ++col) {
        const long double added = given.added(entry, row, col).real();
        // By Cauchy and Schwarz, which spares most sums.
        if (std::abs(alpha) * rows.norm(row) * cols.norm(col) + std::abs(added) < limit - 2)
          continue;
        const long double exact =
            static_cast<long double>(dot(rows.at(row), cols.at(col))) * alpha + added;
        if (exact < -limit || exact >= limit) {
          throw UsageError(formatted(
              "element ({}, {}) of the result is {:.0f}, which overflows i32; --type f64 holds it",
              row, col, exact));
        }
      }
    });
  }
}

}  // namespace clgemm::cli
