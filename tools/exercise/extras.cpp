// The routines that BLAS does not have.
#include "exercise/operands.hpp"
#include "exercise/slots.hpp"

namespace clgemm::exercise {
namespace {

using reference::Formula;
using reference::Position;
using reference::Product;
using reference::Stored;
using reference::Update;

Slot image_of(const Terms& t) { return matrix(t, "image", t.k, t.sliding().pixels()); }
Slot columns_of(const Terms& t) {
  return matrix(t, "columns", t.k * t.sliding().taps(), t.sliding().places());
}

Scalar scalar_of(const Trial& t, clgemm_scalar value) {
  return t.rounded({value.real, value.imag});
}

constexpr Family hadamards{
    [](const Terms& t) {
      const Slot z = column(t, "z", t.n, t.increment_y == 0 ? 1 : t.increment_y);
      return Shape{{factor(t, x_of(t, t.n)), factor(t, y_of(t, t.n)), z.output(t.beta)}, 2};
    },
    [](const Call& c, const Handle& h, const BlasOptions& o) {
      had(h, c.alpha, c[0], c[1], c.beta, c[2], o);
    },
    [](Trial& t) { t.expect(2, accumulated(t.alpha, t[0], t[1], t.beta, t[2])); },
};

constexpr Family matrix_copies{
    [](const Terms& t) {
      const Slot b = t.transpose_a ? matrix(t, "B", t.n, t.m) : matrix(t, "B", t.m, t.n);
      return Shape{
          {factor(t, turned(matrix(t, "A", t.m, t.n), t.transpose_a, t.conjugate)), b.output(0)},
          1};
    },
    [](const Call& c, const Handle& h, const BlasOptions& o) {
      omatcopy(h, c.alpha, c[0], c[1], o);
    },
    [](Trial& t) { t.expect(1, accumulated(t.alpha, t[0], {}, 0, t[1])); },
};

constexpr Family gemm_lists{
    [](const Terms& t) {
      return Shape{{factor(t, turned_into(matrix(t, "A", t.m, t.k), t.transpose_a, t.conjugate)),
                    factor(t, turned_into(matrix(t, "B", t.k, t.n), t.transpose_b, t.conjugate)),
                    c_of(t, t.m, t.n)},
                   2 * static_cast<double>(t.n)};
    },
    [](const Call& c, const Handle& h, const BlasOptions& o) {
      gemm_list(h, c.exercise.gemm_entries, c[0], c[1], c[2], o);
    },
    [](Trial& t) {
      for (const GemmEntry& e : t.exercise.gemm_entries) {
        const Product product{scalar_of(t, e.alpha), t[0].single(e.a_offset),
                              t[1].single(e.b_offset)};
        t.audits[2]->expect(Update{{product}, scalar_of(t, e.beta), t[2].single(e.c_offset)});
      }
    },
    prepare_list,
};

constexpr Family axpy_lists{
    axpy_shape,
    [](const Call& c, const Handle& h, const BlasOptions& o) {
      axpy_list(h, c.exercise.axpy_entries, c[0], c[1], o);
    },
    [](Trial& t) {
      for (const AxpyEntry& e : t.exercise.axpy_entries) {
        const Stored y = t[1].single(e.y_offset);
        t.audits[1]->expect(y,
                            accumulated(scalar_of(t, e.alpha), t[0].single(e.x_offset), {}, 1, y));
      }
    },
    prepare_list,
};

constexpr Family unfoldings{
    [](const Terms& t) {
      return Shape{{image_of(t), columns_of(t).output(0)}, 0};
    },
    [](const Call& c, const Handle& h, const BlasOptions& o) {
      im2col(h, c.window, c[0], c[1], o);
    },
    [](Trial& t) { t.expect(1, unfolded(t.sliding(), t[0])); },
};

constexpr Family foldings{
    [](const Terms& t) {
      return Shape{{columns_of(t), image_of(t).output(t.beta)}, 1};
    },
    [](const Call& c, const Handle& h, const BlasOptions& o) {
      col2im(h, c.window, c[0], c.beta, c[1], o);
    },
    [](Trial& t) { t.expect(1, folded(t.sliding(), t[0], t.beta, t[1])); },
};

constexpr Family convolutions{
    [](const Terms& t) {
      const Slot columns = columns_of(t);
      Slot kernels = matrix(t, "kernels", t.m, columns.rows);
      kernels.shared = true;
      return Shape{{kernels, image_of(t),
                    Slot{"result", t.out.value_or(t.type), t.m, columns.cols}.output(0)},
                   2 * static_cast<double>(columns.cols)};
    },
    [](const Call& c, const Handle& h, const BlasOptions& o) {
      convgemm(h, c.window, c[0], c[1], c[2], o);
    },
    [](Trial& t) {
      const Slot shape = columns_of(t);
      const Formula taps = unfolded(t.sliding(), t[1]);
      const HostMatrix columns =
          reference::tabulate(t.type, t.batch, shape.rows, shape.cols,
                              [&](Position at) { return taps.value(at).rounded(); });
      expect_update(t, 2, {{1, t[0], columns.view()}}, 0);
    },
};

constexpr Routine table[] = {
    {"had", hadamards},
    {"omatcopy", matrix_copies},
    {"gemm_list", gemm_lists, listed},
    {"axpy_list", axpy_lists, listed},
    {"im2col", unfoldings},
    {"col2im", foldings},
    {"convgemm", convolutions},
};

}  // namespace

std::span<const Routine> extras() { return table; }

}  // namespace clgemm::exercise
