// The routines that make rotations. See cl_kernels/blas/givens.cl.
#include "blas/level1.hpp"
#include "blas/rules.hpp"
#include "blas/source.hpp"
#include "blas/trial.hpp"
#include "core/arithmetic.hpp"

#include <cl_kernels.hpp>

namespace clgemm::blas {
namespace {

struct GivensArgument {
  std::int64_t batch;
  std::array<arguments::View, 5> views;
};

void launch(Steps& steps, const char* kernel, Type type, const GivensArgument& givens,
            std::initializer_list<cl_mem> buffers, void (*prove)(Trial&, Type)) {
  if (givens.batch == 0) return;
  constexpr Index most_rescalings = 128;
  const Index items = steps.group_size(64);
  ProgramSource source = start_source(steps, type, type, 2, items);
  source.include({cl_kernels::givens});
  steps.launch(source, kernel, steps.grid(ceil_div(givens.batch, items), items, most_rescalings),
               {givens, buffers}, [&](Trial& trial) { prove(trial, type); });
}

/// A batch of single numbers, turned by a quarter here and there if they are complex.
Sample numbers(Trial& trial, Type type, const std::vector<double>& values) {
  return trial.vector(type, 1, std::ssize(values), {}, [&](Index entry, Index, Index) {
    const double value = values[entry];
    return is_complex(type) && value < 0 ? Scalar(0, value) : Scalar(value);
  });
}

void prove_rotg(Trial& trial, Type type);
void prove_rotmg(Trial& trial, Type type);

void launch_rotg(Steps& steps, const View& a, const View& b, const View& c, const View& s) {
  launch(steps, "make_rotation", a.type,
         {a.layout.batch, {argument(a), argument(b), argument(c), argument(s)}},
         {a.buffer, b.buffer, c.buffer, s.buffer}, prove_rotg);
}

void launch_rotmg(Steps& steps, const View& d1, const View& d2, const View& x1, const View& y1,
                  const View& param) {
  launch(
      steps, "make_modified_rotation", d1.type,
      {d1.layout.batch, {argument(d1), argument(d2), argument(x1), argument(y1), argument(param)}},
      {d1.buffer, d2.buffer, x1.buffer, y1.buffer, param.buffer}, prove_rotmg);
}

void prove_rotg(Trial& trial, Type type) {
  const Sample a = numbers(trial, type, {3, -4, 0, 2}), b = numbers(trial, type, {-4, 3, 2, 0});
  const Sample c = trial.vector(real_type(type), 1, 4), s = trial.vector(type, 1, 4);
  const std::array outputs{a, b, c, s};
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const auto right = [=](Index entry, Index, Index) {
      return reference::givens(type, a.host.at(entry, 0, 0), b.host.at(entry, 0, 0))[i].rounded();
    };
    trial.expect(outputs[i], right, Trial::Match::closely);
  }
  launch_rotg(trial.steps, a.view, b.view, c.view, s.view);
}

/// The entries end with the flags 0, 1, -1 and -2. The third is rescaled.
void prove_rotmg(Trial& trial, Type type) {
  const Sample d1 = numbers(trial, type, {4, 1, is_16_bit(type) ? -1 : 0x1p26, 1});
  const Sample d2 = numbers(trial, type, {1, 4, 1, 1}), x1 = numbers(trial, type, {2, 1, 1, 1});
  const Sample y1 = numbers(trial, type, {1, 2, 1, 0}), param = trial.vector(type, 5, 4);
  const std::array outputs{d1, d2, x1, param};
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const auto right = [=](Index entry, Index row, Index) {
      const auto given = [&](const Sample& one) { return one.host.at(entry, 0, 0).real(); };
      const auto value =
          reference::modified_givens(given(d1), given(d2), given(x1), given(y1))[i + row];
      return value ? value->rounded() : outputs[i].host.at(entry, row, 0);
    };
    trial.expect(outputs[i], right, Trial::Match::closely);
  }
  launch_rotmg(trial.steps, d1.view, d2.view, x1.view, y1.view, param.view);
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
  launch_rotg(steps, a, b, c, s);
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
  launch_rotmg(steps, d1, d2, x1, y1, param);
}

}  // namespace clgemm::blas
