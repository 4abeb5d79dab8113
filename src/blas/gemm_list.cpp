#include "blas/gemm_list.hpp"

#include "blas/list.hpp"
#include "blas/rules.hpp"

namespace clgemm::blas {
namespace {

using List = std::span<const ListedGemm>;
using Views = std::array<View, 3>;
enum Operand { a, b, c };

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
    return ListOperand{views[operand], entries.size(),
                       [&, operand](std::size_t i) -> std::optional<Index> {
                         if (operand != c && (!multiplies(entries[i]) || views[c].layout.empty()))
                           return std::nullopt;
                         return entries[i].offsets[operand];
                       }};
  };
  const bool reads_c = std::ranges::any_of(entries, [](auto& entry) { return entry.beta != 0.0; });
  claim_list(steps, listed(c), reads_c ? Access::read_write : Access::write, listed(a), listed(b));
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

/// Whether a launch for each entry costs next to nothing. Any family may then serve.
bool is_large(const Views& views, const DeviceFacts& device) {
  const Layout &left = views[a].layout, &right = views[b].layout;
  return static_cast<double>(left.rows) * static_cast<double>(left.cols) *
             static_cast<double>(right.cols) >=
         static_cast<double>(device.compute_units << 25);
}

/// Either all the entries multiply, or none.
void multiply(Steps& steps, const Views& views, List entries) {
  if (entries.empty() || multiply_at_once(steps, views, entries)) return;
  // To upload a list takes about as long as a launch.
  if (entries.size() <= 2 || is_large(views, steps.device()) ||
      !steps.gemm_takes(engine::Batches::listed_too)) {
    for (const ListedGemm& entry : entries) multiply_at_once(steps, views, {&entry, 1});
    return;
  }
  const auto first = [&](Operand operand) { return *as_batch(views, operand, entries.first(1)); };
  steps.gemm({.alpha = entries[0].alpha,
              .a = first(a),
              .b = first(b),
              .beta = entries[0].beta,
              .c = first(c),
              .list = engine::List{entries}});
}

}  // namespace

void gemm_list(Steps& steps, std::vector<ListedGemm> entries, const View& left, const View& right,
               const View& product) {
  const Views views{left, right, product};
  for (const View& view : views) check_matrix(view);
  if (right.type != left.type || is_integer(left.type) != is_integer(product.type)) {
    refuse(Status::invalid_argument, right.type != left.type ? right : product,
           "a list takes A and B of one type, and i8 only for a C of i32");
  }
  engine::checked({.a = left, .b = right, .c = product});
  check_scalars(entries, left);
  claim(steps, entries, views);
  if (product.layout.empty()) return;

  std::erase_if(entries, [](auto& entry) { return !multiplies(entry) && entry.beta == 1.0; });
  for (ListedGemm& entry : entries) {
    // These are not checked, and could be anything.
    if (!multiplies(entry)) entry.offsets[a] = entry.offsets[b] = 0;
  }
  const auto rest = std::stable_partition(std::ranges::find_if_not(entries, multiplies),
                                          entries.end(), multiplies);
  multiply(steps, views, {entries.begin(), rest});
  multiply(steps, views, {rest, entries.end()});
}

}  // namespace clgemm::blas
