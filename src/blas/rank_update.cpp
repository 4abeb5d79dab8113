#include "blas/rank_update.hpp"

#include "blas/panel.hpp"
#include "blas/rules.hpp"
#include "blas/sweep.hpp"
#include "blas/trial.hpp"
#include "core/arithmetic.hpp"

#include <cl_kernels.hpp>

namespace clgemm::blas {
namespace {

constexpr Allowed stored_triangle{.triangle = true, .packed = true};

/// alpha * left * transpose(right)
struct Term {
  Scalar alpha;
  View left, right;

  Term transposed() const { return {alpha, right, left}; }
  Term conjugated(bool wanted) const {
    return {wanted ? std::conj(alpha) : alpha, left.conjugated(wanted), right.conjugated(wanted)};
  }
};

/// Member for member as in cl_kernels/blas/rank_update.cl and panel_update.cl.
struct TermArgument {
  arguments::Scalar alpha;
  arguments::View left, right;
};

struct PanelJobs {
  Index batch;
  Index height, blocks;
  Index spans;
  Index lead;
};

template <class Jobs>
struct UpdateArgument {
  Jobs jobs;
  RegionArgument a;
  std::array<TermArgument, 2> terms;
  std::int64_t real_diagonal;
};

TermArgument term_argument(const Term& term) {
  return {argument(term.alpha, term.left.type), argument(term.left), argument(term.right)};
}

/// What is added to A.
struct Update {
  Term term;
  bool mirrored = false;  ///< The term's transpose, or adjoint, is added too.
  bool hermitian = false;
};

Term checked_term(Scalar alpha, const View& x, const View& y, const View& a) {
  Term term{alpha, checked_vector(x), checked_vector(y)};
  check_types(a, {&x, &y});
  check_shape(term.left, a.layout.rows, 1, "to match A's rows");
  check_shape(term.right, a.layout.cols, 1, "to match A's columns");
  share_batch(a, {&term.left, &term.right});
  term.alpha = checked_scalar("alpha", alpha, a.type);
  return term;
}

template <class Jobs>
runtime::Arguments arguments_of(const Jobs& jobs, const Update& update, const View& a) {
  const Term& term = update.term;
  const UpdateArgument<Jobs> argument{
      jobs,
      region_argument(a),
      {term_argument(term), term_argument(term.transposed().conjugated(update.hermitian))},
      update.hermitian && is_complex(a.type) ? 1 : 0};
  return {argument, {a.buffer, term.left.buffer, term.right.buffer}};
}

void prove(Trial& trial, Type type, bool mirrored, Index run, bool aligned, bool contiguous);

void launch_groups(Steps& steps, const Update& update, const View& a) {
  const int width = stored_width(steps, a.type);
  const Index run = width / parts_of(a.type);
  const bool aligned = has_aligned_rows(steps, a, run);
  // Each element of an unaligned run takes an address of its own.
  const Index rows = has_few_registers(steps) && update.mirrored && !aligned ? 2 : 4;
  // Half of a triangle's patches are empty, so it gains by fewer.
  const Index runs = a.structure.is_plain() ? 1 : 2;

  ProgramSource source = sweep_source(steps, a.type, a.type, width);
  source.define("TERMS", update.mirrored ? 2 : 1);
  source.define("ROWS", rows);
  source.define("RUNS_ALIGNED", aligned);
  source.include({cl_kernels::single, cl_kernels::rank_update});

  const Sweep sweep(steps, a.layout, {rows, runs * run, runs * (rows + 1)});
  steps.launch(source, "rank_update", sweep.grid, arguments_of(sweep.argument, update, a),
               [&](Trial& trial) { prove(trial, a.type, update.mirrored, run, aligned, aligned); });
}

void launch_panels(Steps& steps, const Update& update, const View& a) {
  const Panels panels(steps, a);
  ProgramSource source = panels.source(steps, a.type);
  source.define("TERMS", update.mirrored ? 2 : 1);
  source.include({cl_kernels::panel_update});

  const Layout& shape = a.layout;
  const Index wanted = jobs_for_each_entry(steps, a, shape.batch);
  const Index blocks = steps.device().loop_limit != 0
                           ? ceil_div(shape.rows, short_block)
                           : std::min(wanted, ceil_div(shape.rows, Panels::lines));
  const Index height = round_up(ceil_div(shape.rows, blocks), Panels::lines);
  const Index spans = std::max(ceil_div(shape.cols, panels.block), wanted / blocks);
  const Index width = ceil_div(shape.cols, spans);
  const PanelJobs jobs{shape.batch, height, blocks, spans, panels.lead(width)};
  steps.launch(source, "rank_update",
               steps.grid(shape.batch * blocks * spans, 1, panel_turns(height, width)),
               arguments_of(jobs, update, a), [&](Trial& trial) {
                 prove(trial, a.type, update.mirrored, panels.run, false, panels.contiguous);
               });
}

/// A is unconjugated and lies along its rows.
void launch(Steps& steps, const Update& update, const View& a) {
  (takes_panels(steps) ? launch_panels : launch_groups)(steps, update, a);
}

/// A wide matrix unless the term is mirrored, a Hermitian triangle, and a packed symmetric one.
void prove(Trial& trial, Type type, bool mirrored, Index run, bool aligned, bool contiguous) {
  for (const Triangle triangle : {Triangle::both, Triangle::lower, Triangle::upper}) {
    const bool whole = triangle == Triangle::both, hermitian = triangle == Triangle::lower;
    if (whole && mirrored) continue;
    const Index rows = whole ? 6 : 3 * run + 3, cols = whole ? 33 * run + 3 : rows;
    const Structure structure{.triangle = triangle,
                              .packed = triangle == Triangle::upper && !aligned};
    const Sample a = trial.matrix(type, rows, cols, 2,
                                  {.alignment = aligned ? run : 1,
                                   .strided = hermitian && !contiguous,
                                   .structure = structure});
    const Sample x = trial.vector(type, rows, 2, {.strided = hermitian});
    const Sample y = trial.vector(type, cols, 2, {.strided = hermitian, .conjugate = hermitian});
    const Scalar alpha = some_scalar(type, 2);

    reference::Update sum{{{alpha, x.stored(), y.stored().transposed()}}, 1, a.stored()};
    if (mirrored && hermitian) {
      sum.products.push_back(
          {std::conj(alpha), y.stored().conjugated(), x.stored().conjugated().transposed()});
    } else if (mirrored) {
      sum.products.push_back({alpha, y.stored(), x.stored().transposed()});
    }
    trial.expect(a, sum, hermitian);
    launch(trial.steps, {{alpha, x.view, y.view}, mirrored, hermitian}, a.view);
  }
}

void add(Steps& steps, Update update, View a) {
  Term& term = update.term;
  if (a.layout.empty()) return;
  if (term.alpha == 0.0) return steps.claim({{a, Access::read_write}});
  steps.claim({{term.left, Access::read}, {term.right, Access::read}, {a, Access::read_write}});

  term = term.conjugated(a.conjugate);
  a.conjugate = false;
  if (!lies_along_rows(a)) a = a.transposed(), term = term.transposed();
  launch(steps, update, a);
}

}  // namespace

void ger(Steps& steps, Scalar alpha, const View& x, const View& y, const View& a) {
  check_matrix(a);
  add(steps, {checked_term(alpha, x, y, a)}, a);
}

void syr(Steps& steps, bool hermitian, Scalar alpha, const View& x, const View& a) {
  check_matrix(a, stored_triangle);
  add(steps, {checked_term(alpha, x, x.conjugated(hermitian), a), false, hermitian}, a);
}

void syr2(Steps& steps, bool hermitian, Scalar alpha, const View& x, const View& y, const View& a) {
  check_matrix(a, stored_triangle);
  add(steps, {checked_term(alpha, x, y.conjugated(hermitian), a), true, hermitian}, a);
}

}  // namespace clgemm::blas
