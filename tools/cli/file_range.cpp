// Refuses a product of files whose values would overflow, wrap or vanish in its types.
#include "cli/files.hpp"
#include "cli/values.hpp"
#include "cli/workload.hpp"
#include "core/footprint.hpp"
#include "reference/gemm.hpp"
#include "reference/tolerance.hpp"

#include <complex>

namespace clgemm::cli {
namespace {

/// Wide enough for any product of a few f64 values.
using Size = long double;
using Wide = std::complex<Size>;

/// A file's values, before they are rounded to `type`.
struct Input {
  Input(const File& file, const Operand& operand, Scalar scaled_by = 1)
      : name(file.name),
        type(operand.type),
        view(operand.conjugate ? file.view().conjugated() : file.view()),
        factor(scaled_by) {}

  /// An extent of 1 is broadcast.
  Scalar at(Index entry, Index row, Index col) const {
    const Layout& has = view.layout;
    return view.at(has.batch == 1 ? 0 : entry, has.rows == 1 ? 0 : row, has.cols == 1 ? 0 : col);
  }

  std::string name;
  Type type;
  HostView view;
  Scalar factor;
};

struct FileProduct {
  FileProduct(const Product& product, const Files& files)
      : alpha(product.alpha),
        a(files.a.value(), product.a),
        b(files.b.value(), product.b),
        output(product.c.type),
        batch(product.c.layout.empty() ? 0 : product.batch()),
        m(product.m()),
        n(product.n()),
        k(product.k()) {
    if (files.initial_c && product.beta != 0.0)
      addends.emplace_back(*files.initial_c, product.c, product.beta);
    if (files.bias && product.bias) addends.emplace_back(*files.bias, *product.bias);
  }

  /// The product whose rows are the columns of this one.
  FileProduct transposed() const {
    FileProduct other = *this;
    std::swap(other.a, other.b);
    std::swap(other.m, other.n);
    for (Input* input : {&other.a, &other.b}) input->view = input->view.transposed();
    for (Input& addend : other.addends) addend.view = addend.view.transposed();
    return other;
  }

  /// Before the activation, from the sum of its terms.
  Wide element(Wide sum, Index entry, Index row, Index col) const {
    Wide added = 0;
    for (const Input& addend : addends)
      added += Wide(addend.factor) * Wide(addend.at(entry, row, col));
    return Wide(alpha) * sum + added;
  }

  Scalar alpha;
  Input a, b;
  std::vector<Input> addends;
  Type output;
  Index batch, m, n, k;  ///< The batch is 0 if C is empty.
};

/// A sum that wraps on its way and comes back is exact, so only the elements count.
void refuse_wrapping(const FileProduct& given) {
  constexpr double limit = 0x1p31;
  constexpr Index run = 1 << 16;  // So many terms cannot wrap.
  // Values that i8 cannot hold are refused where they are converted.
  if (given.batch == 0 || !in_range(given.a.view, Type::i8) || !in_range(given.b.view, Type::i8))
    return;
  double most = std::abs(given.alpha) * static_cast<double>(given.k) *
                Magnitudes(given.a.view).largest * Magnitudes(given.b.view).largest;
  for (const Input& addend : given.addends)
    most += std::abs(addend.factor) * Magnitudes(addend.view).largest;
  if (most < limit) return;

  const Layout shape = Layout::dense(given.m, given.n, Order::row_major, given.batch);
  HostMatrix sums(Type::f64, shape);
  for (Index first = 0; first < given.k; first += run) {
    const auto run_of = [&](const HostView& rows) {
      const Index terms = std::min(run, given.k - first);
      HostMatrix part(Type::i8,
                      Layout::dense(rows.layout.rows, terms, Order::row_major, rows.layout.batch));
      part.generate(
          [&](Index entry, Index row, Index i) { return rows.at(entry, row, first + i); });
      return part;
    };
    const HostMatrix a = run_of(given.a.view), b = run_of(given.b.view.transposed());
    const HostMatrix part = reference::compute(
        {.a = a.view(), .b = b.view().transposed(), .c = {nullptr, Type::i32, shape}});
    sums.generate([&](auto... where) { return sums.at(where...) + part.at(where...); });
  }
  for_each_element(sums.view(), [&](Index entry, Index row, Index col, Scalar sum) {
    if (const Size exact = given.element(sum, entry, row, col).real();
        exact < -limit || exact >= limit)
      throw UsageError(
          "element ({}, {}) of the result is {:.0f}, which overflows i32; --type f64 holds it", row,
          col, exact);
  });
}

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

/// What underflow takes from one input in a row of C, and the value that loses most.
struct Loss {
  void add(Size lost, double of_value) {
    total += lost;
    if (lost > worst) std::tie(worst, value) = std::pair(lost, of_value);
  }

  Size total = 0, worst = 0;
  double value = 0;
};

/// A row of C is weighed without computing it: a value of A counts times the largest of B that it
/// meets. The columns are the rows of the transposed product.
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
    const Input& addend = given.addends[i];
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
  const auto examine = [&](const Input& input, const Loss& loss) {
    if (loss.total <= tolerated(input.type, row.size())) return;
    throw UsageError(
        "{}: values of size {:.3g} underflow {}, and {} depends on them; scale them, or use a type "
        "of wider range",
        input.name, loss.value, name_of(input.type), row.name());
  };
  examine(row.given.a, row.a);
  examine(row.given.b, row.b);
  for (std::size_t i = 0; i < row.given.addends.size(); ++i)
    examine(row.given.addends[i], row.addends.at(i));
}

void examine_results(const Row& row) {
  const FileProduct& given = row.given;
  const Size alpha = magnitude(given.alpha);
  const Type sums = sum_type(given.a.type);
  if (row.largest_term < floor_of(sums) && alpha * row.terms > tolerated(sums, row.size())) {
    throw UsageError("the terms of {}, of size {:.3g} at most, underflow {}; scale the files{}",
                     row.name(), row.largest_term, name_of(sums),
                     is_double(sums) ? "" : ", or use a type of wider range");
  }

  // Where large terms cancel, what underflow takes is within their rounding.
  const double floor = floor_of(given.output);
  if (row.size() == 0 || alpha * row.largest_term + row.added >= floor) return;
  Size largest = 0, lost = 0;
  for (Index col = 0; col < given.n; ++col) {
    Wide sum = 0;
    for (Index i = 0; i < given.k; ++i)
      sum += Wide(given.a.at(row.entry, row.number, i)) * Wide(given.b.at(row.entry, i, col));
    const Wide exact = given.element(sum, row.entry, row.number, col);
    if (!(std::abs(exact) < floor)) return;
    largest = std::max(largest, std::abs(exact));
    lost = std::max(lost, std::abs(Wide(round_to(given.output, Scalar(exact))) - exact));
  }
  if (lost <= tolerated(given.output, largest)) return;
  throw UsageError("{}, of size {:.3g} at most, underflows {}; scale it with --alpha{}", row.name(),
                   largest, name_of(given.output),
                   given.output == Type::f16 ? ", or give --out-type f32" : "");
}

/// Integers lose nothing, and the products of models are taken as they come.
bool is_weighed(const Product& product) {
  return !is_integer(product.a.type) && !product.is_coded() && !product.has_extras();
}

/// The narrowest type that holds both, where integers other than a pair of i8 count as f64.
Type common_type(Type first, Type second) {
  if (first == second && first != Type::i32) return first;
  const bool wide =
      is_double(first) || is_double(second) || is_integer(first) || is_integer(second);
  if (is_complex(first) || is_complex(second)) return wide ? Type::c64 : Type::c32;
  return wide ? Type::f64 : Type::f32;
}

}  // namespace

Product make_product(ProductOptions options, const Files& files) {
  if (files.a && files.b && !options.type)
    options.type = common_type(files.a->matrix.type, files.b->matrix.type);
  Product product = make_product(options);
  if (files.a && files.a->matrix.layout.batch == 1) product.a.layout.batch = 1;
  if (files.b && files.b->matrix.layout.batch == 1) product.b.layout.batch = 1;
  if (files.bias && product.bias) product.bias->layout.batch = files.bias->matrix.layout.batch;
  if (!files.a || !files.b) return product;
  check_codes(product);
  // One matrix for a whole batch may yet have scales for each entry.
  if (files.a_scales) product.a_scales.value().layout.batch = files.a_scales->matrix.layout.batch;
  if (files.b_scales) product.b_scales.value().layout.batch = files.b_scales->matrix.layout.batch;
  if (!files.result) refuse_lost_inputs(product, files);
  if (is_integer(product.c.type) && !product.is_coded() && !product.offsets)
    refuse_wrapping({product, files});
  return product;
}

void refuse_lost_inputs(const Product& product, const Files& files) {
  if (!is_weighed(product)) return;
  const FileProduct given(product, files);
  const Type sums = sum_type(given.a.type);
  for (const auto& [flag, value] : {std::pair("--alpha", product.alpha), {"--beta", product.beta}})
    if (lost_in(sums, value) > tolerated(sums, magnitude(value)))
      throw UsageError("{} underflows {}", flag, name_of(sums));
  const auto underflows = [](const Input& input) {
    return input.view.type != input.type && Magnitudes(input.view).least < least_normal(input.type);
  };
  if (underflows(given.a) || underflows(given.b) || std::ranges::any_of(given.addends, underflows))
    for_each_line(given, examine_inputs);
}

void refuse_lost_results(const Product& product, const Files& files) {
  if (!is_weighed(product)) return;
  const FileProduct given(product, files);
  const Size term = Size{Magnitudes(given.a.view).least} * Magnitudes(given.b.view).least;
  Size least = given.alpha == 0.0 ? HUGE_VALL : magnitude(given.alpha) * term;
  for (const Input& addend : given.addends)
    least = std::min(least, Size{magnitude(addend.factor)} * Magnitudes(addend.view).least);
  const Type sums = sum_type(given.a.type);
  if (term >= floor_of(sums) && least >= floor_of(given.output)) return;

  // The tails of a Gaussian underflow every type, and are nothing beside its peak.
  Size peak = 0;
  for_each_line(given, [&](const Row& row) { peak = std::max(peak, row.largest_term); });
  const Size unit = reference::unit_roundoff(sums);
  if (peak * std::min(magnitude(given.alpha), 1.0) * unit * unit < least_normal(given.output))
    for_each_line(given, examine_results);
}

HostMatrix take_matrix(File& file, const Operand& operand) {
  const Layout& wanted = operand.layout;
  if (file.matrix.layout != wanted && file.matrix.layout.batch > 1 && !wanted.empty() &&
      overlaps_itself(wanted))
    throw UsageError("a stride of {} leaves no room for the matrices of {}", wanted.batch_stride,
                     file.name);
  const Type type = operand.type;
  if (is_complex(file.matrix.type) && !is_complex(type))
    throw UsageError("{} is complex, which {} cannot hold", file.name, name_of(type));
  const auto require_range = [&](Index, Index row, Index col, Scalar value) {
    if (is_integer(type) && round_to(type, value) != value) {
      const Index limit = Index{1} << (8 * size_of(type) - 1);
      throw UsageError("{}: element ({}, {}) is {}, but {} holds whole numbers from {} to {}",
                       file.name, row, col, value.real(), name_of(type), -limit, limit - 1);
    }
    if (is_finite(value) && !is_finite(round_to(type, value)))
      throw UsageError("{}: element ({}, {}), of size {}, overflows {}", file.name, row, col,
                       std::abs(value), name_of(type));
  };
  if (!in_range(file.view(), type)) for_each_element(file.view(), require_range);
  return converted(std::move(file.matrix), operand);
}

HostMatrix take_scales(std::optional<File>& file, const Operand& operand) {
  if (file) return take_matrix(*file, operand);
  HostMatrix ones(operand.type, operand.layout);
  ones.fill(1);
  return ones;
}

}  // namespace clgemm::cli
