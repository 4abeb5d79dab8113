#include "exercise/routines.hpp"

#include "core/text.hpp"
#include "exercise/operands.hpp"

namespace clgemm::exercise {
namespace {

using reference::Product;
using reference::Stored;
using reference::Update;

constexpr std::array levels{level1, level2, level3, extras};

const Routine* find_routine(std::string_view name) {
  for (const auto level : levels) {
    for (const Routine& routine : level())
      if (routine.name == name) return &routine;
  }
  return nullptr;
}

const Routine& routine_named(std::string_view name) {
  if (const Routine* routine = find_routine(name)) return *routine;
  throw Error(Status::invalid_argument, formatted("there is no routine named '{}'; there are {}",
                                                  name, joined(routine_names(), ", ")));
}

/// alpha * A * B or alpha * B * A, of the first two operands.
Product by_side(const Trial& t, Scalar alpha) {
  return t.from_left() ? Product{alpha, t[0], t[1]} : Product{alpha, t[1], t[0]};
}

}  // namespace

std::span<const std::string_view> routine_names() {
  static const auto names = [] {
    std::vector<std::string_view> all;
    for (const auto level : levels)
      for (const Routine& routine : level()) all.push_back(routine.name);
    return all;
  }();
  return names;
}

bool takes(std::string_view routine, Type type) {
  const Routine* row = find_routine(routine);
  return row != nullptr && !is_integer(type) &&
         !(is_complex(type) && (row->traits & real_only) != 0);
}

Terms::Terms(const Spec& spec) : Spec(spec), row(routine_named(spec.routine)) {
  alpha = rounded(has(real_alpha) ? alpha.real() : alpha);
  beta = rounded(has(real_beta) ? beta.real() : beta);
}

bool Terms::has(unsigned traits) const { return (row.traits & traits) != 0; }

Shape Terms::shape() const { return row.family.shape(*this); }

reference::Symmetry Terms::symmetry() const {
  using reference::Symmetry;
  return has(hermitian)   ? Symmetry::hermitian
         : has(symmetric) ? Symmetry::symmetric
                          : Symmetry::none;
}

reference::Sliding Terms::sliding() const {
  const auto axis = [](const clgemm_window_axis& given) {
    return reference::Axis{given.image, given.kernel, given.padding,
                           std::max<Index>(given.stride, 1), std::max<Index>(given.dilation, 1)};
  };
  return {axis(window.height), axis(window.width), window.flipped != 0};
}

Trial::Trial(const Exercise& of) : Arguments(of), audits(of.operands.size()) {
  const std::vector<Slot> slots = shape().slots;
  for (std::size_t i = 0; i < slots.size(); ++i) add(slots[i], stored(of.operands[i], symmetry()));
}

void expect_update(Trial& t, std::size_t slot, std::vector<Product> products, Scalar beta) {
  t.audits[slot]->expect(Update{std::move(products), beta, t[slot]});
}

std::vector<Product> outer_products(const Trial& t, const Stored& x, const Stored& y) {
  const bool adjoint = t.has(hermitian);
  const auto across = [=](const Stored& z) { return (adjoint ? z.conjugated() : z).transposed(); };
  if (!t.has(rank_two)) return {{t.alpha, x, across(y)}};
  return {{t.alpha, x, across(y)}, {adjoint ? std::conj(t.alpha) : t.alpha, y, across(x)}};
}

void judge_triangular(Trial& t) {
  const Scalar alpha = t.has(has_side) ? t.alpha : 1;
  if (!t.has(solves)) return expect_update(t, 1, {by_side(t, alpha)}, 0);
  t.audits[1]->expect(reference::Solve{t.from_left(), alpha, t[0], t[1]});
}

void judge_product(Trial& t) { expect_update(t, 2, {by_side(t, t.alpha)}, t.beta); }

}  // namespace clgemm::exercise
