#include "reference/tally.hpp"

#include <tuple>

namespace clgemm::reference {
namespace {

constexpr std::size_t mismatches_kept = 20;

bool comes_before(const Comparison& x, const Comparison& y) {
  return std::tie(x.entry, x.row, x.col) < std::tie(y.entry, y.row, y.col);
}

}  // namespace

void Norm::add(double x) {
  const double size = std::abs(x);
  if (size > scale_) {
    squares_ = 1 + squares_ * (scale_ / size) * (scale_ / size);
    scale_ = size;
  } else if (size > 0 && std::isfinite(scale_)) {
    squares_ += (size / scale_) * (size / scale_);
  }
}

void Norm::add(Scalar z) {
  add(z.real());
  add(z.imag());
}

void Tally::add(const Comparison& element, Scalar remainder, double size, double doubt) {
  note_if_worst(element);
  if (!element.right()) {
    ++verdict_.wrong;
    note_mismatch(element);
  }
  doubt_.add(doubt);
  if (!is_finite(element.expected)) return;
  expected_.add(element.expected);
  size_.add(size);
  error_.add(is_finite(element.got) ? element.got - element.expected - remainder : element.error);
}

void Tally::add(const Tally& other) {
  note_if_worst(other.verdict_.worst);
  verdict_.wrong += other.verdict_.wrong;
  for (const Comparison& element : other.verdict_.mismatches) note_mismatch(element);
  if (other.verdict_.bound == Bound::worst_case) note_beyond_worst_case();
  error_.add(other.error_.value());
  doubt_.add(other.doubt_.value());
  expected_.add(other.expected_.value());
  size_.add(other.size_.value());
}

Verdict Tally::verdict() const {
  const auto relative = [&](const Norm& norm) {
    return norm.value() == 0 ? 0 : norm.value() / expected_.value();
  };
  Verdict verdict = verdict_;
  verdict.relative_error = relative(error_);
  verdict.doubt = relative(doubt_);
  return verdict;
}

void Tally::note_if_worst(const Comparison& element) {
  const double severity =
      element.error == 0 || std::isinf(element.bound) ? 0 : element.error / element.bound;
  if (severity > worst_severity_ ||
      (severity == worst_severity_ && comes_before(element, verdict_.worst))) {
    worst_severity_ = severity;
    verdict_.worst = element;
  }
}

void Tally::note_mismatch(const Comparison& element) {
  std::vector<Comparison>& first = verdict_.mismatches;
  if (first.size() == mismatches_kept) {
    if (comes_before(first.back(), element)) return;
    first.pop_back();
  }
  first.insert(std::ranges::upper_bound(first, element, comes_before), element);
}

}  // namespace clgemm::reference
