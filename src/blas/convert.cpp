#include "blas/convert.hpp"

#include "blas/rules.hpp"
#include "blas/source.hpp"
#include "core/text.hpp"
#include "gemm/conversion.hpp"

namespace clgemm::blas {
namespace {

using engine::Conversion;

void check_formats(const View& from, const View& to) {
  if (has_blocks(to.type) || to.type == Type::i32) {
    refuse(Status::invalid_argument, to,
           formatted("its type is {}, which can be read but not written; real copies are f64, f32, "
                     "f16, bf16, e4m3, e5m2 or i8",
                     name_of(to.type)));
  }
  if (is_complex(from.type) == is_complex(to.type)) return;
  refuse(Status::invalid_argument, to,
         formatted("its type is {} and from's is {}, but both must be real or both complex",
                   name_of(to.type), name_of(from.type)));
}

/// Along the rows of these views. It is 0 if and only if one scale serves them all.
Index checked_block(const View& scales, const View& matrix, Index given, std::string_view lines,
                    std::string_view member) {
  const Index extent = matrix.layout.rows, count = scales.layout.rows;
  if (given < 0 || (given < extent && given > 1 << 30)) {
    refuse(Status::invalid_argument, scales,
           formatted("{} is {}, but must be from 0 to 2^30", member, given));
  }
  if (given == 0 && count != 1 && count != extent) {
    refuse(Status::invalid_shape, scales,
           formatted("they have {} {} for the {} of {}; without {}, they need 1 or as many", count,
                     lines, extent, matrix.name, member));
  }
  if (const Index needed = extent == 0 ? 0 : (extent - 1) / std::max<Index>(given, 1) + 1;
      given > 0 && count != needed) {
    refuse(Status::invalid_shape, scales,
           formatted("they have {} {}, but the {} of {} in blocks of {} need {}", count, lines,
                     extent, matrix.name, given, needed));
  }
  return count <= 1 ? 0 : std::max<Index>(given, 1);
}

void complete_scales(Scaled& end, const View& output) {
  if (!end.scales) return;
  if (!takes_scales(end.matrix.type)) {
    refuse(Status::invalid_argument, end.matrix,
           formatted("it has scales, but only fp8 and i8 take them, and it is {}",
                     name_of(end.matrix.type)));
  }
  auto& [values, block_rows, block_cols] = *end.scales;
  check_matrix(values);
  check_type(values, Type::f32, end.matrix);
  block_rows = checked_block(values, end.matrix, block_rows, "rows", "block_rows");
  block_cols = checked_block(values.transposed(), end.matrix.transposed(), block_cols, "columns",
                             "block_cols");
  share_batch(output, {&values});
}

Scaled transposed(const Scaled& end) {
  return {end.matrix.transposed(),
          end.scales ? std::optional(end.scales->transposed()) : std::nullopt};
}

View scales_or_nothing(const Scaled& end) { return end.scales ? end.scales->values : View{}; }

Conversion::End end_of(const Steps& steps, const Scaled& end) {
  const View stored = end.matrix.stored();
  const bool aligned = has_aligned_rows(steps, stored, 16 / size_of(stored.type));
  if (!end.scales) return {end.matrix.type, aligned};
  return {end.matrix.type, aligned,
          engine::Scaling{static_cast<int>(end.scales->block_rows),
                          static_cast<int>(end.scales->block_cols)}};
}

/// The lines are the rows of these real views.
void convert_lines(Steps& steps, const Scaled& from, const Scaled& to, bool negates = false) {
  const Layout& copy = to.matrix.layout;
  const Conversion conversion{end_of(steps, from), end_of(steps, to),
                              copy.lies_along_rows() ? Conversion::walk_along(copy.rows, copy.cols)
                                                     : Conversion::Walk::across,
                              steps.in_threads(), negates};
  runtime::Arguments bound;
  for (const Index extent : {copy.rows, copy.cols, copy.batch}) bound.add_member(extent);
  for (const View& view :
       {from.matrix, scales_or_nothing(from), to.matrix, scales_or_nothing(to)}) {
    bound.add_member(argument(view));
    bound.add_buffer(view.buffer);
  }
  steps.launch(program_of(conversion, steps.device()), "convert",
               grid_of(conversion, copy.rows, copy.cols, copy.batch, steps.device()), bound);
}

/// The real (0) or imaginary (1) parts of a complex matrix, or if its rows are contiguous, both.
Scaled parts_in(const View& view, std::optional<int> part) {
  const auto [rows, cols, row_stride, col_stride, offset, batch, batch_stride] = view.layout;
  return {{view.name,
           view.buffer,
           real_type(view.type),
           {rows, part ? cols : 2 * cols, 2 * row_stride, part ? 2 * col_stride : 1,
            2 * offset + part.value_or(0), batch, 2 * batch_stride}},
          std::nullopt};
}

}  // namespace

void convert(Steps& steps, Scaled from, Scaled to) {
  check_matrix(from.matrix, {.any_format = true});
  check_formats(from.matrix, to.matrix);
  check_matrix(to.matrix, {.any_format = true});
  const Layout whole = to.matrix.layout;
  Layout& given = from.matrix.layout;
  if ((given.rows != 1 && given.rows != whole.rows) ||
      (given.cols != 1 && given.cols != whole.cols))
    check_shape(to.matrix, given.rows, given.cols, "to match from");
  complete_scales(from, to.matrix);
  complete_scales(to, to.matrix);
  share_batch(to.matrix, {&from.matrix});
  if (whole.empty()) return;
  const View from_scales = scales_or_nothing(from), to_scales = scales_or_nothing(to);
  steps.claim({{from.matrix, Access::read},
               {from_scales, Access::read},
               {to_scales, Access::read},
               {to.matrix, Access::write}});

  // Lines follow the source, unless it repeats itself and leaves the choice to the copy.
  given = given.broadcast(whole.rows, whole.cols, whole.batch);
  const bool repeats = given.row_stride == 0 || given.col_stride == 0;
  const bool by_rows = has_blocks(from.matrix.type) ? from.matrix.has_blocks_in_rows()
                                                    : (repeats ? whole : given).lies_along_rows();
  if (!by_rows) from = transposed(from), to = transposed(to);
  if (!is_complex(to.matrix.type)) return convert_lines(steps, from, to);

  const View &source = from.matrix, &copy = to.matrix;
  const bool conjugates = source.conjugate != copy.conjugate;
  if (!conjugates && source.layout.col_stride == 1 && copy.layout.col_stride == 1)
    return convert_lines(steps, parts_in(source, {}), parts_in(copy, {}));
  convert_lines(steps, parts_in(source, 0), parts_in(copy, 0));
  convert_lines(steps, parts_in(source, 1), parts_in(copy, 1), conjugates);
}

}  // namespace clgemm::blas
