// Each row of C is weighed without computing it: a value of A counts times the largest of B that it
// meets. The columns are the rows of the transposed product.
#include "cli/underflow.hpp"

#include "cli/values.hpp"
#include "core/text.hpp"
#include "reference/tolerance.hpp"

namespace clgemm::cli {
namespace {

using Size = long double;
using Wide = FileProduct::Wide;

double least_normal(Type type) {
  return type == Type::f16 ? 0x1p-14 : is_double(type) ? 0x1p-1022 : 0x1p-126;
}

/// Underflow may cost about one decimal digit more than rounding in range.
constexpr double allowance = 16;

Size tolerated(Type type, Size size) { return allowance * reference::unit_roundoff(type) * size; }

/// Below this, a number may lose more than is tolerated.
double floor_of(Type type) { return least_normal(type) / allowance; }

/// Inf and NaN count for nothing.
double magnitude(Scalar value) {
  return is_finite(value) ? std::max(std::abs(value.real()), std::abs(value.imag())) : 0;
}

double lost_in(Type type, Scalar value) {
  return magnitude(value) < least_normal(type) ? magnitude(round_to(type, value) - value) : 0;
}

/// The least size that is not 0.
Size least_of(const HostView& matrix) {
  double least = HUGE_VAL;
  all_values(matrix, [&](double value) {
    if (value != 0) least = std::min(least, std::abs(value));
    return true;
  });
  return least;
}

bool underflows(const FileProduct::Input& input) {
  return input.view.type != input.type && least_of(input.view) < least_normal(input.type);
}

/// What underflow takes from one input in a row of C, and the value that loses most.
struct Loss {
  void add(Size lost, double of_value) {
    total += lost;
    if (lost > worst) std::tie(worst, value) = std::pair(lost, of_value);
  }

  Size total = 0, worst = 0;
  double value = 0;
};

struct Row {
  std::string name() const {
    return formatted("{} {} of the result{}", noun, number,
                     given.batch > 1 ? formatted(" in entry {}", entry) : "");
  }

  const FileProduct& given;
  const char* noun;
  Index entry, number;
  Size terms = 0, largest_term = 0;  ///< Of A times B, before alpha.
  Size added = 0;
  Loss a{}, b{};
  std::array<Loss, 2> addends{};

  Size size() const { return magnitude(given.alpha) * terms + added; }
};

/// The largest value in a row of B, and the largest loss.
struct Peak {
  double size = 0, lost = 0, loser = 0;
};

std::vector<Peak> peaks_of_b(const FileProduct& given, Index entry) {
  std::vector<Peak> peaks(given.k);
  for (Index i = 0; Peak & peak : peaks) {
    for (Index col = 0; col < given.n; ++col) {
      const Scalar value = given.b.at(entry, i, col);
      peak.size = std::max(peak.size, magnitude(value));
      if (const double lost = lost_in(given.b.type, value); lost > peak.lost)
        peak = {peak.size, lost, magnitude(value)};
    }
    ++i;
  }
  return peaks;
}

void weigh(Row& row, const std::vector<Peak>& peaks) {
  const FileProduct& given = row.given;
  const Size alpha = magnitude(given.alpha);
  for (Index i = 0; const Peak& peak : peaks) {
    const Scalar value = given.a.at(row.entry, row.number, i++);
    const Size term = Size{magnitude(value)} * peak.size;
    row.terms += term;
    row.largest_term = std::max(row.largest_term, term);
    row.a.add(alpha * lost_in(given.a.type, value) * peak.size, magnitude(value));
    row.b.add(alpha * magnitude(value) * peak.lost, peak.loser);
  }
  for (std::size_t i = 0; i < given.addends.size(); ++i) {
    const FileProduct::Addend& addend = given.addends[i];
    Loss& loss = row.addends.at(i);
    for (Index col = 0; col < given.n; ++col) {
      const Scalar value = addend.at(row.entry, row.number, col);
      const Size factor = magnitude(addend.factor);
      row.added = std::max(row.added, factor * magnitude(value));
      loss.add(factor * lost_in(addend.type, value), magnitude(value));
    }
    loss.total = loss.worst;  // These do not meet in one sum.
  }
}

template <class Examine>
void for_each_line(const FileProduct& product, Examine examine) {
  const FileProduct transposed = product.transposed();
  for (const FileProduct* given : {&product, &transposed}) {
    for (Index entry = 0; entry < given->batch; ++entry) {
      const std::vector<Peak> peaks = peaks_of_b(*given, entry);
      for (Index number = 0; number < given->m; ++number) {
        Row row{*given, given == &product ? "row" : "column", entry, number};
        weigh(row, peaks);
        examine(row);
      }
    }
  }
}

void examine_inputs(const Row& row) {
  const auto examine = [&](const FileProduct::Input& input, const Loss& loss) {
    if (loss.total <= tolerated(input.type, row.size())) return;
    throw UsageError(formatted(
        "{}: values of size {:.3g} underflow {}, and {} depends on them; scale them, or use a type "
        "of wider range",
        input.name, loss.value, name_of(input.type), row.name()));
  };
  examine(row.given.a, row.a);
  examine(row.given.b, row.b);
  for (std::size_t i = 0; i < row.given.addends.size(); ++i)
    examine(row.given.addends[i], row.addends.at(i));
}

Wide exact_element(const Row& row, Index col) {
  const FileProduct& given = row.given;
  Wide sum = 0;
  for (Index i = 0; i < given.k; ++i)
    sum += Wide(given.a.at(row.entry, row.number, i)) * Wide(given.b.at(row.entry, i, col));
  return Wide(given.alpha) * sum + given.added(row.entry, row.number, col);
}

void examine_results(const Row& row) {
  const FileProduct& given = row.given;
  const Size alpha = magnitude(given.alpha);
  const Type sums = sum_type(given.a.type);
  if (row.largest_term < floor_of(sums) && alpha * row.terms > tolerated(sums, row.size())) {
    throw UsageError(formatted(
        "the terms of {}, of size {:.3g} at most, underflow {}; scale the files{}", row.name(),
        row.largest_term, name_of(sums), is_double(sums) ? "" : ", or use a type of wider range"));
  }

  // Where large terms cancel, what underflow takes is within their rounding.
  const double floor = floor_of(given.output);
  if (row.size() == 0 || alpha * row.largest_term + row.added >= floor) return;
  Size largest = 0, lost = 0;
  for (Index col = 0; col < given.n; ++col) {
    const Wide exact = exact_element(row, col);
    if (!(std::abs(exact) < floor)) return;
    largest = std::max(largest, std::abs(exact));
    lost = std::max(lost, std::abs(Wide(round_to(given.output, Scalar(exact))) - exact));
  }
  if (lost <= tolerated(given.output, largest)) return;
  throw UsageError(formatted("{}, of size {:.3g} at most, underflows {}; scale it with --alpha{}",
                             row.name(), largest, name_of(given.output),
                             given.output == Type::f16 ? ", or give --out-type f32" : ""));
}

}  // namespace

void refuse_lost_inputs(const FileProduct& given) {
  if (is_integer(given.a.type)) return;
  const Type sums = sum_type(given.a.type);
  for (const auto& [flag, value] :
       {std::pair("--alpha", given.alpha), std::pair("--beta", given.beta)}) {
    if (lost_in(sums, value) > tolerated(sums, magnitude(value)))
      throw UsageError(formatted("{} underflows {}", flag, name_of(sums)));
  }
  if (underflows(given.a) || underflows(given.b) || std::ranges::any_of(given.addends, underflows))
    for_each_line(given, examine_inputs);
}

void refuse_lost_results(const FileProduct& given) {
  if (is_integer(given.a.type)) return;
  const Size term = least_of(given.a.view) * least_of(given.b.view);
  Size least = given.alpha == 0.0 ? HUGE_VALL : magnitude(given.alpha) * term;
  for (const FileProduct::Addend& addend : given.addends)
    least = std::min(least, magnitude(addend.factor) * least_of(addend.view));
  const Type sums = sum_type(given.a.type);
  if (term >= floor_of(sums) && least >= floor_of(given.output)) return;

  // The tails of a Gaussian underflow every type, and are nothing beside its peak.
  Size peak = 0;
  for_each_line(given, [&](const Row& row) { peak = std::max(peak, row.largest_term); });
  const Size unit = reference::unit_roundoff(sums);
  if (peak * std::min(magnitude(given.alpha), 1.0) * unit * unit < least_normal(given.output))
    for_each_line(given, examine_results);
}

}  // namespace clgemm::cli
