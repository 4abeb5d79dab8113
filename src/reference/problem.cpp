#include "reference/problem.hpp"

#include "core/text.hpp"

namespace clgemm::reference {
namespace {

std::string shape_of(const Layout& layout) {
  const std::string matrix = formatted("{} x {}", layout.rows, layout.cols);
  return layout.batch == 1 ? matrix : formatted("{} matrices of {}", layout.batch, matrix);
}

Index entries_of(const Gemm& gemm) {
  return gemm.offsets.empty() ? gemm.c.layout.batch : std::ssize(gemm.offsets) - 1;
}

void check_shapes(const Gemm& gemm) {
  const Layout &a = gemm.a.layout, &b = gemm.b.layout, &c = gemm.c.layout;
  const Index entries = entries_of(gemm);
  const auto stretches = [](Index from, Index to) { return from == to || from == 1; };

  if (c.rows < 0 || c.cols < 0 || c.batch < 0 || a.cols < 0 || a.rows != c.rows ||
      a.cols != b.rows || b.cols != c.cols || !stretches(a.batch, c.batch) ||
      !stretches(b.batch, entries) || (!gemm.offsets.empty() && c.batch != 1))
    throw Error(Status::invalid_shape, formatted("A ({}) times B ({}) does not give C ({})",
                                                 shape_of(a), shape_of(b), shape_of(c)));
  for (const auto& [view, name] : {std::pair(&gemm.bias, "bias"), std::pair(&gemm.gate, "gate"),
                                   std::pair(&gemm.residual, "residual")}) {
    if (!*view) continue;
    const Layout& at = (*view)->layout;
    if (!stretches(at.rows, c.rows) || !stretches(at.cols, c.cols) || !stretches(at.batch, entries))
      throw Error(Status::invalid_shape,
                  formatted("the {} ({}) does not fit C ({})", name, shape_of(at), shape_of(c)),
                  name);
  }
  for (const auto& [scales, of] : {std::tie(gemm.a_scales, a), std::tie(gemm.b_scales, b)}) {
    if (!scales || of.empty()) continue;
    const Layout& at = scales->values.layout;
    if (Scales::block_of(of.rows - 1, scales->block_rows) >= at.rows ||
        Scales::block_of(of.cols - 1, scales->block_cols) >= at.cols ||
        !stretches(at.batch, entries))
      throw Error(Status::invalid_shape, formatted("the scales ({}) do not cover their matrix ({})",
                                                   shape_of(at), shape_of(of)));
  }
  check_offsets(gemm.offsets, c.rows);
}

HostView broadcast(HostView view, Index rows, Index cols, Index batch) {
  view.layout = view.layout.broadcast(rows, cols, batch);
  return view;
}

Input input_of(const HostView& view, std::optional<Scales> scales, Index rows, Index cols,
               Index batch) {
  if (scales) {
    const Layout& at = scales->values.layout;
    scales->values = broadcast(scales->values, at.rows, at.cols, batch);
  }
  return {broadcast(view, rows, cols, batch), scales};
}

}  // namespace

void check_offsets(const std::vector<Index>& offsets, Index rows) {
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    const auto refuse = [&](const std::string& cause) {
      throw Error(Status::invalid_argument,
                  formatted("offsets: number {} is {}, {}", i, offsets[i], cause), "offsets");
    };
    if (offsets[i] < 0 || offsets[i] > rows) refuse(formatted("but C has {} rows", rows));
    if (i > 0 && offsets[i] < offsets[i - 1])
      refuse(
          formatted("after {}; they are each group's first row and then the last one's end, so "
                    "they never fall",
                    offsets[i - 1]));
  }
}

Problem::Problem(const Gemm& gemm)
    : type(gemm.c.type),
      alpha(round_to(sum_type(type), gemm.alpha)),
      batch(gemm.c.layout.batch),
      m(gemm.c.layout.rows),
      n(gemm.c.layout.cols),
      k(alpha == 0.0 || gemm.offsets.size() == 1 ? 0 : gemm.a.layout.cols),
      entries(entries_of(gemm)),
      offsets(gemm.offsets),
      a(input_of(gemm.a, gemm.a_scales, m, k, entries)),
      b(input_of(gemm.b, gemm.b_scales, k, n, entries)),
      c(broadcast(gemm.c, m, n, entries)),
      tolerance(gemm.slack.arithmetic ? Arithmetic::of(*gemm.slack.arithmetic, gemm.math)
                                      : Arithmetic::of(a, b, gemm.math),
                type, k, alpha, gemm.activation, gemm.bound, gemm.slack) {
  check_shapes(gemm);
  const auto gives_c = [&](const Input& input) {
    const Type sums = input.scales ? Type::f32 : sum_type(input.type());
    return input.type() != Type::i32 && sums == sum_type(type);
  };
  if (type == Type::i8 || is_fp8(type) || has_blocks(type) ||
      (k > 0 && !(gives_c(a) && gives_c(b))))
    throw Error(Status::invalid_argument,
                formatted("{} times {} does not give {}", name_of(a.type()), name_of(b.type()),
                          name_of(type)));
  if ((gemm.gate || gemm.residual) && (is_complex(type) || is_integer(type)))
    throw Error(
        Status::invalid_argument,
        formatted("a gate or a residual needs a real floating-point type, not {}", name_of(type)));
  if (is_complex(type) && gemm.activation != Activation::none)
    throw Error(Status::invalid_argument,
                formatted("{} needs a real type, not {}", name_of(gemm.activation), name_of(type)));
  if (is_integer(type) && gemm.activation != Activation::none &&
      gemm.activation != Activation::relu)
    throw Error(Status::invalid_argument, formatted("{} needs a floating-point type, not {}",
                                                    name_of(gemm.activation), name_of(type)));

  if (gemm.whole_numbers && tolerance.term_error == 0 && gemm.slack.of_size == 0 && !a.is_coded() &&
      !b.is_coded())
    tolerance.exact_up_to = 1 / tolerance.nearest_unit;
  if (k == 0) alpha = 0;  // Even Inf scales an empty product to nothing.
  if (const Scalar beta = round_to(sum_type(type), gemm.beta); beta != 0.0)
    addends.push_back({beta, c});
  if (gemm.bias) addends.push_back({1, broadcast(*gemm.bias, m, n, entries)});
  if (gemm.gate) gate = broadcast(*gemm.gate, m, n, entries);
  if (gemm.residual) residual = broadcast(*gemm.residual, m, n, entries);
}

Index Problem::entry_of_inputs(Index entry, Index row) const {
  if (!has_groups()) return entry;
  const auto beyond = std::ranges::upper_bound(offsets, row);
  return beyond == offsets.end() ? no_group : beyond - offsets.begin() - 1;
}

void Problem::check_result(const HostView& result) const {
  const Layout& got = result.layout;
  if (got.rows != m || got.cols != n || got.batch != batch)
    throw Error(Status::invalid_shape,
                formatted("the result ({}) does not have the shape of C ({})", shape_of(got),
                          shape_of({.rows = m, .cols = n, .batch = batch})));
  if (result.type != type)
    throw Error(Status::invalid_argument,
                formatted("the result is {}, but C is {}", name_of(result.type), name_of(type)));
}

}  // namespace clgemm::reference
