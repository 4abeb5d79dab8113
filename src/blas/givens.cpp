// The routines that make rotations. See cl_kernels/blas/givens.cl.
#include "blas/level1.hpp"
#include "blas/rules.hpp"
#include "blas/source.hpp"
#include "core/arithmetic.hpp"

#include <cl_kernels.hpp>

namespace clgemm::blas {
namespace {

struct GivensArgument {
  std::int64_t batch;
  std::array<arguments::View, 5> views;
};

void launch(Steps& steps, const char* kernel, const View& leader, const GivensArgument& givens,
            std::initializer_list<cl_mem> buffers) {
  if (givens.batch == 0) return;
  constexpr Index most_rescalings = 128;
  const Index items = steps.group_size(64);
  ProgramSource source = start_source(steps, leader.type, leader.type, 2, items);
  source.include({cl_kernels::givens});
  steps.launch(source, kernel, steps.grid(ceil_div(givens.batch, items), items, most_rescalings),
               givens, buffers);
}

}  // namespace

void rotg(Steps& steps, View a, View b, View c, View s) {
  for (const View* view : {&a, &b, &c, &s}) check_single(*view);
  check_types(a, {&b, &s});
  check_type(c, real_type(a.type), a);
  share_batch(a, {&b, &c, &s});
  steps.claim({{a, Access::read_write},
               {b, is_complex(a.type) ? Access::read : Access::read_write},
               {c, Access::write},
               {s, Access::write}});
  launch(steps, "make_rotation", a,
         {a.layout.batch, {argument(a), argument(b), argument(c), argument(s)}},
         {a.buffer, b.buffer, c.buffer, s.buffer});
}

void rotmg(Steps& steps, View d1, View d2, View x1, View y1, View param) {
  for (const View* view : {&d1, &d2, &x1, &y1}) check_single(*view);
  check_types(d1, {&d2, &x1, &y1});
  param = checked_param(param, d1);
  share_batch(d1, {&d2, &x1, &y1, &param});
  steps.claim({{d1, Access::read_write},
               {d2, Access::read_write},
               {x1, Access::read_write},
               {y1, Access::read},
               {param, Access::write}});
  launch(
      steps, "make_modified_rotation", d1,
      {d1.layout.batch, {argument(d1), argument(d2), argument(x1), argument(y1), argument(param)}},
      {d1.buffer, d2.buffer, x1.buffer, y1.buffer, param.buffer});
}

}  // namespace clgemm::blas
