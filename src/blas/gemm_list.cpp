#include "blas/gemm_list.hpp"

#include "blas/list.hpp"
#include "blas/rules.hpp"
#include "blas/sweep.hpp"
#include "blas/trial.hpp"
#include "blas/workspace.hpp"

#include <cl_kernels.hpp>

namespace clgemm::blas {
namespace {

using List = std::span<const ListedGemm>;
using Views = std::array<View, 3>;
enum Operand { a, b, c };

/// Member for member as in cl_kernels/blas/gemm_list.cl.
struct GemmEntryArgument {
  std::array<std::int64_t, 3> offsets;
  arguments::Scalar alpha, beta;
};

struct MoveArgument {
  SweepArgument sweep;
  arguments::View listed, batch;
  std::int64_t operand, first_entry;
};

bool multiplies(const ListedGemm& entry) { return entry.alpha != 0.0; }

void check_scalars(std::vector<ListedGemm>& entries, const View& left) {
  for (ListedGemm& entry : entries) try {
      entry.alpha = checked_scalar("alpha", entry.alpha, left.type);
      entry.beta = checked_scalar("beta", entry.beta, left.type);
      if (left.layout.cols == 0) entry.alpha = 0;
    } catch (const Error& error) {
      throw in_entry(error, &entry - entries.data());
    }
}

void claim(Steps& steps, List entries, const Views& views) {
  const auto listed = [&](Operand operand) {
    return ListOperand{views[operand], [&, operand](std::size_t i) -> std::optional<Index> {
                         if (operand != c && (!multiplies(entries[i]) || views[c].layout.empty()))
                           return std::nullopt;
                         return entries[i].offsets[operand];
                       }};
  };
  const bool reads_c = std::ranges::any_of(entries, [](auto& entry) { return entry.beta != 0.0; });
  claim_list(steps, entries.size(), listed(c), reads_c ? Access::read_write : Access::write,
             listed(a), listed(b));
}

/// The operand in all the entries as a strided batch, if its offsets are evenly spaced.
std::optional<View> as_batch(const Views& views, Operand operand, List entries) {
  const auto step = [&](std::size_t i) {
    return entries[i].offsets[operand] - entries[i - 1].offsets[operand];
  };
  for (std::size_t i = 2; i < entries.size(); ++i) {
    if (step(i) != step(1)) return std::nullopt;
  }
  View view = views[operand];
  view.layout.offset += entries[0].offsets[operand];
  view.layout.batch = std::ssize(entries);
  view.layout.batch_stride = entries.size() > 1 ? step(1) : 0;
  return view;
}

/// False, with nothing done, unless one GEMM can serve all the entries.
bool multiply_at_once(Steps& steps, const Views& views, List entries) {
  const auto differs = [&](const ListedGemm& entry) {
    return entry.alpha != entries[0].alpha || entry.beta != entries[0].beta;
  };
  if (std::ranges::any_of(entries, differs)) return false;
  const auto left = as_batch(views, a, entries), right = as_batch(views, b, entries),
             product = as_batch(views, c, entries);
  if (!left || !right || !product) return false;
  steps.gemm(entries[0].alpha, *left, *right, entries[0].beta, *product);
  return true;
}

/// A list on the device, and the kernels that move its matrices.
class Mover {
 public:
  Mover(Steps& steps, const Views& views, List entries) : steps_(steps), views_(views) {
    const Type type = views[a].type;
    const Index parts = parts_of(type);
    std::vector<GemmEntryArgument> table;
    table.reserve(entries.size());
    for (const auto& [alpha, beta, offsets] : entries) {
      table.push_back({{offsets[a] * parts, offsets[b] * parts, offsets[c] * parts},
                       argument(alpha, type),
                       argument(beta, type)});
    }
    table_ = steps.upload(std::as_bytes(std::span(table)));
  }

  /// Gathers A or B into `batch`, or scatters its sums to C, from an entry on.
  void move(Operand operand, View batch, Index first_entry) const {
    View listed = views_[operand];
    if (!listed.layout.lies_along_rows()) listed = listed.transposed(), batch = batch.transposed();
    if (has_no_gaps(listed.layout) && has_no_gaps(batch.layout)) {
      batch.layout.cols *= std::exchange(batch.layout.rows, 1);
    }
    const bool gathers = operand != c;
    const bool threads = steps_.in_threads();
    const int width = natural_width(steps_, batch.type) * (threads ? 1 : 2);
    ProgramSource source = sweep_source(steps_, batch.type, listed.type, width);
    source.define("GATHER", gathers);
    if (!gathers) source.include({cl_kernels::write_run});
    source.include({cl_kernels::gemm_list});

    const Share share =
        threads ? Share{16, 1024, 16384} : Share{1, width / parts_of(batch.type), 1};
    const Sweep sweep(steps_, batch.layout, share);
    const MoveArgument job{sweep.argument, argument(listed), argument(batch), operand, first_entry};
    steps_.launch(source, gathers ? "gather" : "scatter", sweep.grid,
                  {job, {table_, listed.buffer, batch.buffer}}, [&](Trial& trial) {
                    prove(trial, operand, listed.type, batch.type, share.cols);
                  });
  }

 private:
  /// The list names the matrices of a batch from last to first.
  void prove(Trial& trial, Operand operand, Type listed_type, Type batch_type, Index share) const {
    const Index rows = 3, cols = std::min<Index>(33 * share, 100) + 3, count = 3;
    const Sample listed = trial.matrix(listed_type, rows, cols, count, {.conjugate = operand == c});
    const Sample batch = trial.matrix(batch_type, rows, cols, count);
    std::vector<ListedGemm> entries(count);
    for (Index i = 0; i < count; ++i) {
      entries[i].alpha = i == 0 ? 0 : some_scalar(batch_type, 2);
      entries[i].beta = i == 1 ? 0 : some_scalar(batch_type, -1);
      entries[i].offsets[operand] = (count - 1 - i) * listed.view.layout.batch_stride;
    }
    if (operand == c) {
      trial.expect(listed, [=](Index entry, Index row, Index col) {
        const Index i = count - 1 - entry;
        return entries[i].alpha * batch.host.at(i, row, col) +
               entries[i].beta * listed.host.at(entry, row, col);
      });
    } else {
      trial.expect(batch, [=](Index entry, Index row, Index col) {
        return listed.host.at(count - 1 - entry, row, col);
      });
    }
    Views views = views_;
    views[operand] = listed.view;
    Mover(trial.steps, views, entries).move(operand, batch.view, 0);
  }

  static bool has_no_gaps(const Layout& layout) {
    return layout.row_stride == layout.cols * layout.col_stride;
  }

  Steps& steps_;
  const Views& views_;
  cl_mem table_;
};

/// One matrix of an operand, or of the sums for C, as the workspace holds it: lying the same way.
View staged(const Views& views, Operand operand) {
  View view = views[operand];
  if (operand == c) view.type = sum_type(views[a].type), view.conjugate = false;
  const Layout at = view.layout;
  view.layout = at.lies_along_rows() ? pitched(at.rows, at.cols, 1, view.type)
                                     : pitched(at.cols, at.rows, 1, view.type).transposed();
  return view;
}

/// Counted without overflow: with a stride of 0, a matrix may have any size.
bool is_small(const Views& views, const DeviceFacts& device) {
  double bytes = 0;
  for (const View& view : views) {
    bytes += static_cast<double>(view.layout.rows) * static_cast<double>(view.layout.cols) *
             size_of(view.type);
  }
  // To move more takes longer than to launch a GEMM.
  return bytes <= static_cast<double>(device.compute_units * (128 << 10));
}

/// Multiplies many entries at a time in the workspace. False, with nothing done, if there is none.
bool multiply_staged(Steps& steps, const Views& views, List entries) {
  const std::array in_place{as_batch(views, a, entries), as_batch(views, b, entries),
                            std::optional<View>()};
  Views batches;
  std::array<Index, 3> bytes{};
  for (const Operand operand : {a, b, c}) {
    const View& batch = batches[operand] = in_place[operand].value_or(staged(views, operand));
    if (!in_place[operand]) bytes[operand] = batch.layout.batch_stride * size_of(batch.type);
  }
  const Index count = std::ssize(entries);
  const Index at_once = take_workspace(steps, bytes[a] + bytes[b] + bytes[c], 1, count);
  if (at_once < 2) return false;
  Index used = 0;
  for (const Operand operand : {a, b, c}) {
    if (in_place[operand]) continue;
    batches[operand].buffer = runtime::scratch_buffer();
    batches[operand].layout.offset = used / size_of(batches[operand].type);
    used += at_once * bytes[operand];
  }

  const Mover mover(steps, views, entries);
  for (Index first = 0; first < count; first += at_once) {
    const auto piece = [&](Operand operand) {
      return Entries{in_place[operand] ? first : 0, std::min(at_once, count - first)}.of(
          batches[operand]);
    };
    for (const Operand input : {a, b}) {
      if (!in_place[input]) mover.move(input, piece(input), first);
    }
    steps.gemm(1, piece(a), piece(b), 0, piece(c));
    mover.move(c, piece(c), first);
  }
  return true;
}

void multiply(Steps& steps, const Views& views, List entries) {
  // Staging takes up to four launches.
  const bool many = entries.size() > 4;
  if (entries.empty() || multiply_at_once(steps, views, entries)) return;
  if (many && is_small(views, steps.device()) && multiply_staged(steps, views, entries)) return;
  for (const ListedGemm& entry : entries) multiply_at_once(steps, views, {&entry, 1});
}

/// For entries with alpha = 0.
void scale(Steps& steps, const Views& views, List entries) {
  if (entries.empty()) return;
  const Layout& at = views[c].layout;
  const View no_sums{.type = sum_type(views[a].type),
                     .layout = {.rows = at.rows, .cols = at.cols, .batch = std::ssize(entries)}};
  Mover(steps, views, entries).move(c, no_sums, 0);
}

}  // namespace

void gemm_list(Steps& steps, std::vector<ListedGemm> entries, const View& left, const View& right,
               const View& product) {
  const Views views{left, right, product};
  for (const View& view : views) check_matrix(view);
  engine::checked({.a = left, .b = right, .c = product});
  check_scalars(entries, left);
  claim(steps, entries, views);
  if (product.layout.empty()) return;

  std::erase_if(entries, [](auto& entry) { return !multiplies(entry) && entry.beta == 1.0; });
  const auto rest = std::stable_partition(entries.begin(), entries.end(), multiplies);
  multiply(steps, views, {entries.begin(), rest});
  scale(steps, views, {rest, entries.end()});
}

}  // namespace clgemm::blas
