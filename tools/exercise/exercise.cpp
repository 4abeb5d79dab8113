#include "exercise/exercise.hpp"

#include "api/public_view.hpp"
#include "core/text.hpp"
#include "exercise/recipe.hpp"

#include <algorithm>

namespace clgemm::exercise {
namespace {

void check(const Terms& terms) {
  const auto require = [&](bool holds, const std::string& rule) {
    if (!holds) throw Error(Status::invalid_argument, formatted("{} {}", terms.routine, rule));
  };
  require(takes(terms.routine, terms.type), formatted("does not take {}", name_of(terms.type)));
  require(std::min({terms.m, terms.n, terms.k, terms.below, terms.above, terms.batch, terms.padding,
                    terms.offset}) >= 0,
          "takes no negative size, band, batch, padding or offset");
}

reference::Standard standard_of(const Terms& terms) {
  constexpr double finest_fraction = 16;
  const bool short_scalars =
      is_whole(terms.alpha * finest_fraction) && is_whole(terms.beta * finest_fraction);
  return {terms.type, terms.data == Data::whole && short_scalars, terms.math, terms.sampled};
}

std::string text_of(const clgemm_window_axis& axis) {
  return formatted("image {} kernel {} padding {} stride {} dilation {}", axis.image, axis.kernel,
                   axis.padding, axis.stride, axis.dilation);
}

template <class View>
View as_called(const Operand& operand, View view) {
  if (operand.transposed) view = view.transposed();
  return operand.conjugated ? view.conjugated() : view;
}

}  // namespace

Terms::Terms(const Spec& spec) : Spec(spec), row(routine_named(spec.routine)) {
  alpha = rounded(row.has("real_alpha") ? alpha.real() : alpha);
  beta = rounded(row.has("real_beta") ? beta.real() : beta);
}

Trial::Trial(const Exercise& of) : Terms(of.spec), exercise(of), audits(of.operands.size()) {
  using enum reference::Symmetry;
  const auto symmetry = row.is_triangular() ? none : row.is_hermitian() ? hermitian : symmetric;
  for (const Operand& each : of.operands) views.push_back(as_called(each, stored(each, symmetry)));
}

std::string describe(const Spec& spec) {
  std::string text =
      formatted("{} {}: m {}, n {}, k {}, batch {}, {}-major, alpha ({}, {}), beta ({}, {})",
                spec.routine, name_of(spec.type), spec.m, spec.n, spec.k, spec.batch,
                spec.order == Order::row_major ? "row" : "column", spec.alpha.real(),
                spec.alpha.imag(), spec.beta.real(), spec.beta.imag());
  const auto add = [&](bool applies, const std::string& part) {
    text += applies ? ", " + part : "";
  };
  const Routine& routine = routine_named(spec.routine);
  add(routine.kind == Routine::Kind::banded,
      formatted("{} below and {} above", spec.below, spec.above));
  add(routine.has("side"), spec.side == Side::left ? "left" : "right");
  add(routine.has("triangle"), spec.triangle == Triangle::lower ? "lower" : "upper");
  add(routine.is_triangular() && spec.unit_diagonal, "unit diagonal");
  add(spec.transpose_a, "A transposed");
  add(spec.transpose_b, "B transposed");
  add(spec.conjugate, "conjugated");
  add(spec.increment_x != 1 || spec.increment_y != 1,
      formatted("increments {} and {}", spec.increment_x, spec.increment_y));
  add(spec.padding != 0, formatted("padding {}", spec.padding));
  add(spec.offset != 0, formatted("offset {}", spec.offset));
  add(spec.out.has_value(), formatted("into {}", name_of(spec.out.value_or(spec.type))));
  add(spec.window.width.kernel != 0,
      formatted("height ({}), width ({}), flipped {}", text_of(spec.window.height),
                text_of(spec.window.width), spec.window.flipped));
  return text + formatted(", {} data of seed {}", spec.data == Data::whole ? "whole" : "random",
                          spec.seed);
}

Matrix Operand::view() const {
  const Matrix all = public_view(buffer(), host.type, host.layout, false, structure);
  return listed ? all.batched(1) : all;
}

Scalar Operand::at(Index entry, Index row, Index col) const {
  return load_element(host.type, host.bytes.data(), stored(*this).index({entry, row, col}));
}

void Operand::set(Index entry, Index row, Index col, Scalar value) {
  store_element(host.type, host.bytes.data(), stored(*this).index({entry, row, col}), value);
}

Exercise::Exercise(Spec wanted) : spec(std::move(wanted)) {
  const Terms terms(spec);
  check(terms);
  const Recipe recipe = terms.row.recipe(terms);
  operands.reserve(recipe.slots.size());
  for (const Slot& slot : recipe.slots)
    operands.push_back(make_operand(terms, slot, std::ssize(operands)));
  if (recipe.prepare != nullptr) recipe.prepare(*this);
}

Operand& Exercise::operand(std::string_view name) {
  return const_cast<Operand&>(std::as_const(*this).operand(name));
}

const Operand& Exercise::operand(std::string_view name) const {
  for (const Operand& each : operands)
    if (each.name == name) return each;
  throw Error(Status::invalid_argument, formatted("{} has no operand {}", spec.routine, name));
}

void Exercise::upload(const cl::Context& context) {
  for (Operand& each : operands) {
    Bytes& bytes = each.host.bytes;
    if (each.buffer() == nullptr && !bytes.empty())
      each.buffer = cl::Buffer(context, CL_MEM_COPY_HOST_PTR, bytes.size(), bytes.data());
  }
}

void Exercise::restore(const cl::CommandQueue& queue) const {
  queue.enqueueBarrierWithWaitList();
  for (const Operand& each : operands) {
    const Bytes& bytes = each.host.bytes;
    if (each.written && !bytes.empty())
      queue.enqueueWriteBuffer(each.buffer, CL_TRUE, 0, bytes.size(), bytes.data());
  }
}

void Exercise::enqueue(const Handle& handle, const BlasOptions& options) const {
  BlasOptions all = options;
  if (all.index_base == 0) all.index_base = spec.index_base;
  if (all.f32_math == F32Math::by_default) all.f32_math = spec.math;
  const Terms terms(spec);
  std::vector<Matrix> views(operands.size());
  std::ranges::transform(operands, views.begin(),
                         [](const Operand& each) { return as_called(each, each.view()); });
  // The A of a rank update is the first operand, and the last argument.
  if (terms.row.arguments.ends_with('A')) std::ranges::rotate(views, views.begin() + 1);
  const std::array scalars{spec.routine == "col2im" ? terms.beta : terms.alpha, terms.beta};
  terms.row.enqueue({*this, handle, all, views.data(), scalars.data()});
}

std::vector<HostMatrix> Exercise::download(const cl::CommandQueue& queue) const {
  queue.enqueueBarrierWithWaitList();
  std::vector<HostMatrix> results;
  for (const Operand& each : operands) {
    if (!each.written) continue;
    Bytes& bytes = results.emplace_back(each.host).bytes;
    if (!bytes.empty())
      queue.enqueueReadBuffer(each.buffer, CL_TRUE, 0, bytes.size(), bytes.data());
  }
  return results;
}

Judgement Exercise::judge(std::span<const HostMatrix> results) const {
  const Index outputs =
      std::count_if(operands.begin(), operands.end(), std::mem_fn(&Operand::written));
  if (std::ssize(results) != outputs) {
    throw Error(Status::invalid_argument,
                formatted("{} writes {} operands, not {}", spec.routine, outputs, results.size()));
  }
  Trial trial(*this);
  for (std::size_t i = 0, next = 0; i < operands.size(); ++i)
    if (operands[i].written)
      trial.audits[i].emplace(operands[i].host, results[next++], standard_of(trial));
  trial.row.recipe(trial).judge(trial);

  Judgement judgement;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const auto& audit = trial.audits[i];
    if (!audit) continue;
    judgement.relative_error = std::max(judgement.relative_error, audit->relative_error());
    if (const std::string fault = audit->fault(); judgement.fault.empty() && !fault.empty())
      judgement.fault = formatted("{}: {}", operands[i].name, fault);
  }
  return judgement;
}

double Exercise::flops() const {
  const Index elements = stored(operands.front()).count() * spec.batch;
  const Terms terms(spec);
  return terms.row.recipe(terms).flops * static_cast<double>(elements) *
         (is_complex(spec.type) ? 4 : 1);
}

double Exercise::bytes() const {
  Index total = 0;
  for (const Operand& each : operands) {
    const Index passes = Index{each.read} + Index{each.written};
    total += passes * stored(each).count() * each.host.layout.batch * size_of(each.host.type);
  }
  return static_cast<double>(total);
}

}  // namespace clgemm::exercise
