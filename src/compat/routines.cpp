#include "compat/routines.hpp"

#include "compat/call.hpp"

namespace clgemm::compat {
namespace {

constexpr Scalar one{1, 0};

Operand x_of(const Call& call, Size n, const Vector& x) { return vector(call, Name::x, n, x); }
Operand y_of(const Call& call, Size n, const Vector& y) { return vector(call, Name::y, n, y); }

/// As in BLAS, clBLAS's routines of one vector take a negative increment to mean no elements.
Operand lone_x(const Call& call, Size n, const Vector& x) {
  const Operand whole = x_of(call, n, x);
  return call.dialect == Dialect::clblas && x.increment < 0 ? emptied(whole) : whole;
}

Operand result_at(const Call& call, Place place) { return output(scalars(call, call.type, place)); }

Operand conjugated(Conjugate conjugate, const Operand& operand) {
  return flagged(conjugate == Conjugate::yes ? CLGEMM_CONJUGATE : 0, operand);
}

clgemm_side native_side(Side side) { return side == Side::left ? CLGEMM_LEFT : CLGEMM_RIGHT; }

clgemm_status native_gemm(clgemm_handle handle, Scalar alpha, const clgemm_matrix* a,
                          const clgemm_matrix* b, Scalar beta, const clgemm_matrix* c,
                          const clgemm_blas_options* given) {
  const clgemm_gemm_options options{sizeof options, given->wait_count, given->wait_for,
                                    given->done};
  return clgemm_gemm(handle, alpha, a, b, beta, c, &options);
}

struct Factors {
  Operand a, b, c;
};

Factors factors(const Call& call, const Product& p, const Matrix& a, const Matrix& b,
                const Matrix& c) {
  return {matrix(call, Name::a, p.layout, p.a, p.m, p.k, a),
          matrix(call, Name::b, p.layout, p.b, p.k, p.n, b),
          output(matrix(call, Name::c, p.layout, p.m, p.n, c))};
}

/// Moves the operand to the lowest of the offsets, which then count from there.
Operand listed(Operand operand, Offsets& offsets) {
  require(!offsets.empty(), invalid_batch_count);
  const auto [lowest, highest] = std::ranges::minmax(offsets);
  for (Size& offset : offsets) offset = tamed(offset - lowest);
  operand.shift(tamed(lowest));
  operand.end += tamed(highest - lowest);
  operand.list = offsets;
  return operand;
}

/// CLBlast lets the rows or columns of a list's inputs run into each other. The entries of such an
/// input are copied into blocks without gaps.
Operand listed_input(Sequence& steps, const Operand& first, Offsets& offsets) {
  Operand all = listed(first, offsets);
  if (all.fault != invalid_stride(all.name)) return all;
  all.fault = 0;
  check_operands({&all});
  const Op op = all.view.col_stride == 1 ? Op::none : Op::transpose;
  const clgemm_matrix stored = applied(op, all).view;
  const Index size = times(stored.rows, stored.cols);
  cl_mem copy = steps.temporary(times(times(size, tamed(offsets.size())), size_of(stored.type)));
  const auto lines = [&](Place place, Index ld) {
    return batched(block(steps.last(), all.name, place, 1, stored.cols), stored.rows, ld);
  };
  for (Size i = 0; i < offsets.size(); ++i) {
    const Operand from = lines({stored.buffer, stored.offset + offsets[i]}, stored.row_stride);
    offsets[i] = i * size;
    const Operand to = output(lines({copy, offsets[i]}, stored.cols));
    run(steps.next(), clgemm_copy, from, to);
  }
  const Operand apart = block(steps.last(), all.name, {copy, 0}, stored.rows, stored.cols);
  return listed(flagged(all.view.flags, applied(op, apart)), offsets);
}

Index span_of(const Axis& axis) { return times(tamed(axis.dilation), tamed(axis.kernel) - 1) + 1; }

/// The least image, no smaller than the axis's, that the window fits.
Index grown(const Axis& axis) {
  return std::max(tamed(axis.image), span_of(axis) - 2 * tamed(axis.padding));
}

Index places_of(const Axis& axis) {
  require(axis.image != 0 && axis.kernel != 0 && axis.stride != 0 &&
              (axis.dilation != 0 || axis.kernel == 1),
          invalid_dimension);
  return (grown(axis) + 2 * tamed(axis.padding) - span_of(axis)) / tamed(axis.stride) + 1;
}

Index places_of(const Window& w) { return times(places_of(w.height), places_of(w.width)); }

Index taps_of(const Window& w) {
  return times(tamed(w.channels), times(tamed(w.height.kernel), tamed(w.width.kernel)));
}

/// `count` blocks, one straight after another.
Operand blocks(const Call& call, Name name, Place place, Index count, Index rows, Index cols) {
  return batched(block(call, name, place, rows, cols), count, times(rows, cols));
}

/// Gives `body` the native window and the images. Where a window is larger than the padded image,
/// CLBlast still has one place, so the images are then copied into larger ones of zeros.
/// The call's `others` are checked before that.
void slide(const Call& call, const Window& w, Index batch, Place place, bool written,
           std::vector<Operand*> others,
           const std::function<void(const Call&, const clgemm_window*, const Operand&)>& body) {
  const auto native = [](const Axis& axis) {
    return clgemm_window_axis{grown(axis), tamed(axis.kernel), tamed(axis.padding),
                              tamed(axis.stride), tamed(axis.dilation)};
  };
  const clgemm_window window{native(w.height), native(w.width), w.flipped};
  const Index pixels = times(window.height.image, window.width.image);
  const auto images = [&](Place at) {
    const Operand all = blocks(call, Name::a, at, batch, tamed(w.channels), pixels);
    return written ? output(all) : all;
  };
  const Index height = tamed(w.height.image), width = tamed(w.width.image);
  if (height == window.height.image && width == window.width.image)
    return body(call, &window, images(place));

  require(w.channels != 0, invalid_dimension);
  const Index planes = times(batch, tamed(w.channels));
  Operand given = blocks(call, Name::a, place, planes, height, width);
  others.push_back(&given);
  check_operands(others);
  Sequence steps(call);
  const Index bytes = times(times(planes, pixels), size_of(call.type));
  cl_mem larger = steps.temporary(bytes);
  const Operand corners = batched(matrix(call, Name::a, Layout::row_major, height, width,
                                         {larger, 0, Size(window.width.image)}),
                                  planes, pixels);
  steps.clear(larger, bytes);
  run(steps.next(), clgemm_omatcopy, one, given, output(corners));
  body(written ? steps.next() : steps.last(), &window, images({larger, 0}));
  if (written) run(steps.last(), clgemm_omatcopy, one, corners, output(given));
}

}  // namespace

void swap(const Call& call, Size n, Vector x, Vector y) try {
  const Operand left = output(x_of(call, n, x)), right = output(y_of(call, n, y));
  if (x.buffer == y.buffer && x.offset == y.offset && x.increment == y.increment)
    return run(call, clgemm_swap, emptied(left), emptied(right));
  run(call, clgemm_swap, left, right);
} catch (const Refusal& refusal) {
  if (!refusal.outputs_overlap) throw;
  // A row and a column that meet on the diagonal, say.
  Sequence steps(call);
  const Vector kept{steps.temporary(tamed(n) * size_of(call.type)), 0, 1};
  copy(steps.next(), n, x, kept);
  copy(steps.next(), n, y, x);
  copy(steps.last(), n, kept, y);
}

void scal(const Call& call, Size n, Scalar alpha, Vector x) {
  run(call, clgemm_scal, alpha, output(lone_x(call, n, x)));
}

void copy(const Call& call, Size n, Vector x, Vector y) {
  run(call, clgemm_copy, x_of(call, n, x), output(y_of(call, n, y)));
}

void axpy(const Call& call, Size n, Scalar alpha, Vector x, Vector y) {
  run(call, clgemm_axpy, alpha, x_of(call, n, x), output(y_of(call, n, y)));
}

void had(const Call& call, Size n, Scalar alpha, Vector x, Vector y, Scalar beta, Vector z) {
  run(call, clgemm_had, alpha, x_of(call, n, x), y_of(call, n, y), beta, output(y_of(call, n, z)));
}

void rot(const Call& call, Size n, Vector x, Vector y, Scalar c, Scalar s) {
  run(call, clgemm_rot, output(x_of(call, n, x)), output(y_of(call, n, y)), c.real, s);
}

void rotg(const Call& call, Place a, Place b, Place c, Place s) {
  run(call, clgemm_rotg, result_at(call, a), result_at(call, b),
      output(scalars(call, real_type_of(call.type), c)), result_at(call, s));
}

void rotm(const Call& call, Size n, Vector x, Vector y, Place param) {
  run(call, clgemm_rotm, output(x_of(call, n, x)), output(y_of(call, n, y)),
      scalars(call, call.type, param, 5));
}

void rotmg(const Call& call, Place d1, Place d2, Place x1, Place y1, Place param) {
  run(call, clgemm_rotmg, result_at(call, d1), result_at(call, d2), result_at(call, x1),
      scalars(call, call.type, y1), output(scalars(call, call.type, param, 5)));
}

void dot(const Call& call, Conjugate conjugate, Size n, Place result, Vector x, Vector y) {
  run(call, clgemm_dot, conjugated(conjugate, x_of(call, n, x)), y_of(call, n, y),
      result_at(call, result));
}

void sum(const Call& call, Size n, Place result, Vector x) {
  run(call, clgemm_sum, x_of(call, n, x), result_at(call, result));
}

void norm(const Call& call, Binary routine, Size n, Place result, Vector x) {
  // CLBlast's result is the real part of a complex element.
  if (call.dialect == Dialect::clblast && is_complex(call.type))
    result.offset = 2 * tamed(result.offset);
  run(call, routine, lone_x(call, n, x), output(scalars(call, real_type_of(call.type), result)));
}

void search(const Call& call, Binary routine, Size n, Place result, Vector x) {
  run(call, routine, lone_x(call, n, x), output(scalars(call, CLGEMM_I32, result)));
}

void gemv(const Call& call, Layout layout, Op op, Size m, Size n, Scalar alpha, Matrix a, Vector x,
          Scalar beta, Vector y) {
  run(call, clgemm_gemv, alpha, applied(op, matrix(call, Name::a, layout, m, n, a)),
      x_of(call, op == Op::none ? n : m, x), beta, output(y_of(call, op == Op::none ? m : n, y)));
}

void symv(const Call& call, Layout layout, Triangle triangle, Size n, Scalar alpha, Matrix a,
          Vector x, Scalar beta, Vector y) {
  run(call, is_complex(call.type) ? clgemm_hemv : clgemm_symv, alpha,
      triangle_of(call, Name::a, layout, triangle, n, a), x_of(call, n, x), beta,
      output(y_of(call, n, y)));
}

void triangular_mv(const Call& call, Binary routine, Layout layout, Triangle triangle, Op op,
                   Diagonal diagonal, Size n, Matrix a, Vector x) {
  run(call, routine, applied(op, triangle_of(call, Name::a, layout, triangle, n, a, diagonal)),
      output(x_of(call, n, x)));
}

void ger(const Call& call, Conjugate conjugate, Layout layout, Size m, Size n, Scalar alpha,
         Vector x, Vector y, Matrix a) {
  run(call, clgemm_ger, alpha, x_of(call, m, x), conjugated(conjugate, y_of(call, n, y)),
      output(matrix(call, Name::a, layout, m, n, a)));
}

void syr(const Call& call, Layout layout, Triangle triangle, Size n, Scalar alpha, Vector x,
         Matrix a) {
  const Operand updated = output(triangle_of(call, Name::a, layout, triangle, n, a));
  if (is_complex(call.type)) return run(call, clgemm_her, alpha.real, x_of(call, n, x), updated);
  run(call, clgemm_syr, alpha, x_of(call, n, x), updated);
}

void syr2(const Call& call, Layout layout, Triangle triangle, Size n, Scalar alpha, Vector x,
          Vector y, Matrix a) {
  run(call, is_complex(call.type) ? clgemm_her2 : clgemm_syr2, alpha, x_of(call, n, x),
      y_of(call, n, y), output(triangle_of(call, Name::a, layout, triangle, n, a)));
}

void gemm(const Call& call, Product product, Scalar alpha, Matrix a, Matrix b, Scalar beta,
          Matrix c) {
  Factors f = factors(call, product, a, b, c);
  // Of all sizes, clBLAS lets only this one be 0, and does not look at A and B then.
  if (product.k == 0 && call.dialect == Dialect::clblas) {
    f.a.fault = f.b.fault = 0;
    f.a.view.buffer = f.b.view.buffer = nullptr;
  }
  run(call, native_gemm, alpha, f.a, f.b, beta, f.c);
}

void symm(const Call& call, Symmetry symmetry, Layout layout, Side side, Triangle triangle, Size m,
          Size n, Scalar alpha, Matrix a, Matrix b, Scalar beta, Matrix c) {
  run(call, symmetry == Symmetry::hermitian ? clgemm_hemm : clgemm_symm, native_side(side), alpha,
      triangle_of(call, Name::a, layout, triangle, side == Side::left ? m : n, a),
      matrix(call, Name::b, layout, m, n, b), beta, output(matrix(call, Name::c, layout, m, n, c)));
}

void rank_k(const Call& call, Symmetry symmetry, Layout layout, Triangle triangle, Op op, Size n,
            Size k, Scalar alpha, Matrix a, std::optional<Matrix> b, Scalar beta, Matrix c) {
  const bool hermitian = symmetry == Symmetry::hermitian;
  // The other transposition is not BLAS's. CLBlast reads it as this one, and clBLAS refuses it.
  const Op meant = op == Op::none ? op : hermitian ? Op::adjoint : Op::transpose;
  require(op == meant || call.dialect == Dialect::clblast || !is_complex(call.type),
          CL_INVALID_VALUE);
  const Operand left = matrix(call, Name::a, layout, meant, n, k, a);
  const Operand updated = output(triangle_of(call, Name::c, layout, triangle, n, c));
  if (!b && hermitian) return run(call, clgemm_herk, alpha.real, left, beta.real, updated);
  if (!b) return run(call, clgemm_syrk, alpha, left, beta, updated);
  const Operand right = matrix(call, Name::b, layout, meant, n, k, *b);
  if (hermitian) return run(call, clgemm_her2k, alpha, left, right, beta.real, updated);
  run(call, clgemm_syr2k, alpha, left, right, beta, updated);
}

void triangular_mm(const Call& call, decltype(&clgemm_trmm) routine, Layout layout, Side side,
                   Triangle triangle, Op op, Diagonal diagonal, Size m, Size n, Scalar alpha,
                   Matrix a, Matrix b) {
  const Size order = side == Side::left ? m : n;
  run(call, routine, native_side(side), alpha,
      applied(op, triangle_of(call, Name::a, layout, triangle, order, a, diagonal)),
      output(matrix(call, Name::b, layout, m, n, b)));
}

void omatcopy(const Call& call, Layout layout, Op op, Size m, Size n, Scalar alpha, Matrix a,
              Matrix b) {
  const Operand source = applied(op, matrix(call, Name::a, layout, m, n, a));
  run(call, clgemm_omatcopy, alpha, source,
      output(matrix(call, Name::b, layout, source.view.rows, source.view.cols, b)));
}

void axpy_list(const Call& call, Size n, const Scalars& alphas, Vector x, Offsets x_offsets,
               Vector y, Offsets y_offsets) {
  const Operand xs = listed(x_of(call, n, x), x_offsets), ys = listed(y_of(call, n, y), y_offsets);
  std::vector<clgemm_axpy_entry> entries(alphas.size());
  for (Size i = 0; i < entries.size(); ++i)
    entries[i] = {alphas[i], tamed(x_offsets[i]), tamed(y_offsets[i])};
  run(call, clgemm_axpy_list, entries.size(), entries.data(), xs, output(ys));
}

void gemm_list(const Call& call, Product product, const Scalars& alphas, Matrix a,
               Offsets a_offsets, Matrix b, Offsets b_offsets, const Scalars& betas, Matrix c,
               Offsets c_offsets) {
  const Factors f = factors(call, product, a, b, c);
  Sequence steps(call);
  const Operand as = listed_input(steps, f.a, a_offsets), bs = listed_input(steps, f.b, b_offsets);
  const Operand cs = listed(f.c, c_offsets);
  std::vector<clgemm_gemm_entry> entries(alphas.size());
  for (Size i = 0; i < entries.size(); ++i) {
    entries[i] = {alphas[i], betas[i], tamed(a_offsets[i]), tamed(b_offsets[i]),
                  tamed(c_offsets[i])};
  }
  run(steps.last(), clgemm_gemm_list, entries.size(), entries.data(), as, bs, cs);
}

void gemm_strided(const Call& call, Product product, Scalar alpha, Matrix a, Size a_stride,
                  Matrix b, Size b_stride, Scalar beta, Matrix c, Size c_stride, Size batch) {
  require(batch != 0, invalid_batch_count);
  require(c_stride != 0, invalid_dimension);
  const Factors f = factors(call, product, a, b, c);
  // A stride that has wrapped around steps backwards, as it does in CLBlast.
  const auto all = [&](const Operand& first, Size stride) {
    return batched(first, tamed(batch), static_cast<Index>(stride));
  };
  run(call, native_gemm, alpha, all(f.a, a_stride), all(f.b, b_stride), beta, all(f.c, c_stride));
}

void im2col(const Call& call, Window window, Place image, Place columns) {
  Operand taps = block(call, Name::b, columns, taps_of(window), places_of(window));
  slide(call, window, 1, image, false, {&taps},
        [&](const Call& step, auto* native, const Operand& images) {
          run(step, clgemm_im2col, native, images, output(taps));
        });
}

void col2im(const Call& call, Window window, Place columns, Place image) {
  Operand taps = block(call, Name::b, columns, taps_of(window), places_of(window));
  slide(call, window, 1, image, true, {&taps},
        [&](const Call& step, auto* native, const Operand& images) {
          run(step, clgemm_col2im, native, taps, one, images);
        });
}

void convgemm(const Call& call, Window window, Size filters, Size batch, Place image, Place kernels,
              Place result) {
  require(batch != 0, invalid_batch_count);
  const Index count = tamed(batch);
  Operand results = blocks(call, Name::c, result, count, tamed(filters), places_of(window));
  Operand weights = block(call, Name::b, kernels, filters, taps_of(window));
  slide(call, window, count, image, false, {&weights, &results},
        [&](const Call& step, auto* native, const Operand& images) {
          run(step, clgemm_convgemm, native, weights, images, output(results));
        });
}

}  // namespace clgemm::compat
