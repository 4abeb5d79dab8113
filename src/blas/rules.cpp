#include "blas/rules.hpp"

#include "core/text.hpp"

namespace clgemm::blas {

void check_matrix(const View& view, Allowed allowed) {
  const Structure& structure = view.structure;
  const bool triangle = structure.triangle != Triangle::both;
  const auto forbid = [&](bool present, bool may_be, std::string_view what) {
    if (present && !may_be)
      refuse(Status::invalid_argument, view, formatted("the routine takes no {} here", what));
  };
  forbid(is_fp8(view.type) || has_blocks(view.type), allowed.any_format, name_of(view.type));
  forbid(triangle, allowed.triangle, "triangle");
  forbid(structure.unit_diagonal, allowed.unit_diagonal, "unit diagonal");
  forbid(structure.band.has_value(), allowed.band, "band");
  forbid(structure.packed, allowed.packed, "packed matrix");
  if (allowed.triangle && !triangle) {
    refuse(Status::invalid_argument, view,
           "the view must say which triangle is stored, the lower or the upper");
  }
  if (triangle) check_shape(view, view.layout.rows, view.layout.rows, "to have a triangle");
  runtime::check_layout(view);
}

View checked_vector(const View& view) {
  check_matrix(view);
  if (view.layout.cols == 1) return view;
  if (view.layout.rows == 1) return view.transposed();
  refuse(Status::invalid_shape, view,
         formatted("it is {} x {}, but a vector has one row or one column", view.layout.rows,
                   view.layout.cols));
}

View checked_like(const View& view, const View& leader) {
  const View vector = checked_vector(view);
  check_types(leader, {&vector});
  check_shape(vector, leader.layout.rows, 1, formatted("to match {}", leader.name));
  return vector;
}

void check_single(const View& view) {
  check_matrix(view);
  check_shape(view, 1, 1, "to hold one number");
}

View checked_param(const View& param, const View& leader) {
  if (is_complex(leader.type)) {
    refuse(Status::invalid_argument, leader,
           formatted("its type is {}, but modified rotations are real", name_of(leader.type)));
  }
  const View vector = checked_vector(param);
  check_types(leader, {&vector});
  check_shape(vector, 5, 1, "to hold a flag and a matrix");
  return vector;
}

void check_types(const View& leader, std::initializer_list<const View*> others) {
  if (is_integer(leader.type)) {
    refuse(Status::invalid_argument, leader,
           formatted("its type is {}, but only GEMM takes integers", name_of(leader.type)));
  }
  for (const View* view : others) {
    if (view->type == leader.type) continue;
    refuse(Status::invalid_argument, *view,
           formatted("its type is {}, but must be {}'s {}", name_of(view->type), leader.name,
                     name_of(leader.type)));
  }
}

void check_type(const View& view, Type type, const View& leader, bool or_f32) {
  or_f32 = or_f32 && is_16_bit(type);
  if (view.type == type || (or_f32 && view.type == Type::f32)) return;
  refuse(Status::invalid_argument, view,
         formatted("its type is {}, but must be {}{} for {}'s {}", name_of(view.type),
                   name_of(type), or_f32 ? " or f32" : "", leader.name, name_of(leader.type)));
}

void check_shape(const View& view, Index rows, Index cols, std::string_view why) {
  if (view.layout.rows == rows && view.layout.cols == cols) return;
  refuse(Status::invalid_shape, view,
         formatted("it is {} x {}, but must be {} x {} {}", view.layout.rows, view.layout.cols,
                   rows, cols, why));
}

void share_batch(const View& output, std::initializer_list<View*> inputs) {
  engine::check_batch(output, output);
  for (View* input : inputs) {
    engine::check_batch(*input, output);
    if (input->layout.batch == 1) input->layout.batch_stride = 0;
    input->layout.batch = output.layout.batch;
  }
}

}  // namespace clgemm::blas
