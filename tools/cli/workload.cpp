#include "cli/workload.hpp"

#include "core/arithmetic.hpp"
#include "core/footprint.hpp"
#include "core/text.hpp"
#include "matrix_io/matrix_io.hpp"
#include "reference/parallel.hpp"

#include <cmath>
#include <limits>
#include <random>

namespace clgemm::cli {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

struct File {
  std::string name;
  HostMatrix matrix;
};

std::optional<File> read(const std::string& name, bool transpose = false) {
  if (name.empty()) return std::nullopt;
  File file{name, matrix_io::read_matrix(name).matrix};
  if (transpose) file.matrix.layout = file.matrix.layout.transposed();
  return file;
}

/// The narrowest type that holds both, where integers other than a pair of i8 count as f64.
Type common_type(Type first, Type second) {
  if (first == second && first != Type::i32) return first;
  const bool wide =
      is_double(first) || is_double(second) || is_integer(first) || is_integer(second);
  if (is_complex(first) || is_complex(second)) return wide ? Type::c64 : Type::c32;
  return wide ? Type::f64 : Type::f32;
}

/// Takes the extents, the type and the orders from the files for A and B.
void adopt(ProductOptions& options, const File& a_file, const File& b_file) {
  if (options.m || options.n || options.k || options.batch)
    throw UsageError("-m, -n, -k and --batch are for random data; files bring their own size");
  const Layout& a = a_file.matrix.layout;
  const Layout& b = b_file.matrix.layout;
  if (a.cols != b.rows) {
    const char* hint = a.cols == b.cols   ? "; with B transposed (--transpose-b) they would"
                       : a.rows == b.rows ? "; with A transposed (--transpose-a) they would"
                                          : "";
    throw UsageError(formatted("A ({}) is {} x {} and B ({}) is {} x {}, which do not fit{}",
                               a_file.name, a.rows, a.cols, b_file.name, b.rows, b.cols, hint));
  }
  options.m = a.rows;
  options.n = b.cols;
  options.k = a.cols;
  options.batch = a.batch == 1 ? b.batch : a.batch;
  if (!options.type) options.type = common_type(a_file.matrix.type, b_file.matrix.type);
  for (auto [matrix, layout] : {std::pair(&options.a, &a), std::pair(&options.b, &b)}) {
    const bool by_rows = (layout->col_stride == 1) != matrix->transpose;
    if (!matrix->order && !options.order)
      matrix->order = by_rows ? Order::row_major : Order::col_major;
  }
}

/// "row" or "col", by the shape of a bias file.
std::string direction_of(const File& bias, const ProductOptions& options) {
  const Layout& layout = bias.matrix.layout;
  if (layout.rows == options.m && layout.cols == 1) return "row";
  if (layout.rows == 1 && layout.cols == options.n) return "col";
  throw UsageError(
      formatted("{} is {} x {}, but a bias is {} x 1 (one per row) or 1 x {} (one per column)",
                bias.name, layout.rows, layout.cols, options.m.value_or(0), options.n.value_or(0)));
}

/// The elements that a thread takes at a time.
constexpr Index share = 1 << 19;

/// All NaN. Most of the time goes to touching new pages, so all cores do it.
HostMatrix blank(const Operand& operand) {
  HostMatrix matrix(operand.type, operand.layout);
  const Index end = operand.layout.end();
  reference::parallel_for(ceil_div(end, share), [&](Index task) {
    fill_elements(operand.type, matrix.bytes.data() + task * share * size_of(operand.type),
                  std::min(share, end - task * share), {not_a_number, not_a_number});
  });
  return matrix;
}

HostMatrix from_file(const File& file, const Operand& operand) {
  const Layout& has = file.matrix.layout;
  const Layout& wanted = operand.layout;
  if (has.rows != wanted.rows || has.cols != wanted.cols ||
      (has.batch != 1 && has.batch != wanted.batch)) {
    throw UsageError(formatted("{} holds {} of {} x {}, but the product needs {} of {} x {}",
                               file.name, has.batch, has.rows, has.cols, wanted.batch, wanted.rows,
                               wanted.cols));
  }
  if (has.batch > 1 && !wanted.empty() && overlaps_itself(wanted))
    throw UsageError(formatted("a stride of {} leaves no room for the matrices of {}",
                               wanted.batch_stride, file.name));
  if (is_complex(file.matrix.type) && !is_complex(operand.type))
    throw UsageError(
        formatted("{} is complex, which {} cannot hold", file.name, name_of(operand.type)));

  HostMatrix matrix = blank(operand);
  matrix.generate([&](Index entry, Index row, Index col) {
    const Scalar value = file.matrix.at(has.batch == 1 ? 0 : entry, row, col);
    if (is_integer(operand.type) && round_to(operand.type, value) != value) {
      const Index limit = Index{1} << (8 * size_of(operand.type) - 1);
      throw UsageError(
          formatted("{}: element ({}, {}) is {}, but {} holds whole numbers from {} to {}",
                    file.name, row, col, value.real(), name_of(operand.type), -limit, limit - 1));
    }
    if (is_finite(value) && !is_finite(round_to(operand.type, value))) {
      throw UsageError(formatted("{}: element ({}, {}), of size {}, overflows {}", file.name, row,
                                 col, std::abs(value), name_of(operand.type)));
    }
    return value;
  });
  return matrix;
}

/// Number `position` of SplitMix64's sequence, in [-1, 1). Unlike the standard engines, it can
/// start anywhere, so the data does not depend on the number of threads.
double uniform(std::uint64_t seed, Index position) {
  std::uint64_t bits = seed + static_cast<std::uint64_t>(position) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return static_cast<double>((bits ^ (bits >> 31)) >> 11) * 0x1p-52 - 1;
}

/// Numbers `position` onwards, into `count` adjacent reals.
void store_random(Type type, std::byte* to, Index count, std::uint64_t seed, Index position) {
  const double range = type == Type::i8 ? 0x1p7 : 0x1p31;
  std::array<double, 256> values;
  for (Index done = 0; done < count; done += std::ssize(values)) {
    const std::span run(values.data(), std::min(std::ssize(values), count - done));
    for (double& value : run) value = uniform(seed, position++);
    if (is_integer(type))
      for (double& value : run) value = std::floor(value * range);
    store_reals(type, to + done * size_of(type) / parts_of(type), run);
  }
}

HostMatrix from_random(const Operand& operand, std::uint64_t seed) {
  // In the order of memory, where each line is contiguous.
  const Layout at = operand.layout.col_stride == 1 ? operand.layout : operand.layout.transposed();
  if (at.empty()) return {operand.type, operand.layout};
  const Index lines = at.batch * at.rows;
  const bool overlaps = overlaps_itself(at);
  const bool gaps = overlaps || at.end() != lines * at.cols;
  HostMatrix matrix = gaps ? blank(operand) : HostMatrix(operand.type, operand.layout);
  // Two threads must not write one element.
  const Index step = overlaps ? lines : ceil_div(share, at.cols);
  const Index reals = at.cols * parts_of(operand.type);
  reference::parallel_for(ceil_div(lines, step), [&](Index task) {
    for (Index line = task * step; line < std::min(lines, (task + 1) * step); ++line) {
      const Index start = at.index(line / at.rows, line % at.rows, 0);
      store_random(operand.type, matrix.bytes.data() + start * size_of(operand.type), reals, seed,
                   line * reals);
    }
  });
  return matrix;
}

HostView view(const HostMatrix& matrix, const Operand& operand) {
  return operand.conjugate ? matrix.view().conjugated() : matrix.view();
}

}  // namespace

HostMatrix Workload::room_for_result() const { return blank(product.c); }

HostView Workload::view_of(const HostMatrix& result) const { return view(result, product.c); }

reference::Gemm Workload::gemm(const Product& computed) const {
  return {product.alpha,       view(a, product.a),
          view(b, product.b),  product.beta,
          view_of(c),          computed.bias ? std::optional(bias.view()) : std::nullopt,
          computed.activation, computed.math};
}

reference::Verdict Workload::verify(const HostMatrix& result, const Product& computed) const {
  return reference::verify(gemm(computed), view_of(result));
}

Workload make_workload(ProductOptions options, const std::function<void(const Product&)>& check) {
  if (options.a.file.empty() != options.b.file.empty())
    throw UsageError("give two files, A and B, or none and -m, -n and -k for random data");
  const auto a = read(options.a.file, options.a.transpose);
  const auto b = read(options.b.file, options.b.transpose);
  const auto c = read(options.c.file);
  const bool random_bias = options.bias == "row" || options.bias == "col";
  const auto bias = read(random_bias ? "" : options.bias);
  if (c && options.beta == 0.0) throw UsageError("--initial-c has no effect without --beta");
  if (a && b) {
    if (!c && options.beta != 0.0)
      throw UsageError("--beta needs the C to start from: --initial-c FILE");
    if (random_bias) throw UsageError("with files for A and B, --bias takes a file too");
    adopt(options, *a, *b);
  }
  if (bias) options.bias = direction_of(*bias, options);

  Workload workload{make_product(options)};
  Product& product = workload.product;
  if (a && a->matrix.layout.batch == 1) product.a.layout.batch = 1;
  if (b && b->matrix.layout.batch == 1) product.b.layout.batch = 1;
  if (bias && bias->matrix.layout.batch != 1) product.bias->layout.batch = product.batch();
  check(product);

  std::mt19937_64 engine(options.seed);
  const auto fill = [&](const std::optional<File>& file, const Operand& operand) {
    const std::uint64_t seed = engine();
    return file ? from_file(*file, operand) : from_random(operand, seed);
  };
  workload.a = fill(a, product.a);
  workload.b = fill(b, product.b);
  workload.c = product.beta == 0.0 ? blank(product.c) : fill(c, product.c);
  if (product.bias) workload.bias = fill(bias, *product.bias);
  return workload;
}

}  // namespace clgemm::cli
