// The routines that make one number of a vector. See cl_kernels/blas/reduce.cl.
#include "blas/level1.hpp"
#include "blas/rules.hpp"
#include "blas/walk.hpp"
#include "core/arithmetic.hpp"
#include "core/text.hpp"

#include <cl_kernels.hpp>

namespace clgemm::blas {
namespace {

struct ReductionArgument {
  std::int64_t n, batch;
  arguments::View x, y, result;
  std::int64_t bundle, index_base;
};

/// No Partial is larger.
constexpr Index partial_bytes = 24;

/// Each item has as many bundles as it has parts in a bundle, once there are many.
Index bundle_of(Index parts, Index items) {
  return items * std::max<Index>(32, std::lround(std::sqrt(ceil_div(parts, items))));
}

/// Whether a second launch pays for spreading the parts over the device.
bool is_worth_spreading(const Steps& steps, Index batch, Index parts) {
  return parts > (steps.style() == Style::threads ? 32 : 1) &&
         batch < 16 * steps.device().compute_units;
}

/// `define` adds what is reduced to the program. The vectors are x and y, which may be absent.
void run_reduction(Steps& steps, std::array<View, 2> vectors, const View& result,
                   const std::function<void(ProgramSource&)>& define) {
  auto& [x, y] = vectors;
  const bool paired = y.layout.cols != 0;
  share_batch(result, {&x, &y});
  if (result.layout.empty()) return;
  engine::check_support(x.type, steps.device());
  steps.claim({{x, Access::read}, {y, Access::read}, {result, Access::write}});
  if (x.layout.empty()) x.buffer = y.buffer = nullptr;

  const bool threads = steps.style() == Style::threads;
  const Walk walk(steps, x.type, vectors, 4, threads ? 64 : 4);
  ProgramSource source = walk.source(steps, is_integer(result.type) ? x.type : result.type);
  source.define("PAIRED", paired);
  define(source);
  source.include({cl_kernels::reduce});

  const Index parts = ceil_div(x.layout.rows, walk.job_length());
  const ReductionArgument job{x.layout.rows,
                              x.layout.batch,
                              argument(x),
                              argument(y),
                              argument(result),
                              bundle_of(parts, walk.items),
                              steps.request().index_base};
  cl_mem partials = is_worth_spreading(steps, job.batch, parts)
                        ? steps.workspace(job.batch * parts * partial_bytes)
                        : nullptr;
  const auto grid = [&](Index jobs, Index turns) { return steps.grid(jobs, walk.items, turns); };
  if (partials == nullptr) {
    return steps.launch(source, "reduce_whole", grid(job.batch, (parts + 1) * walk.turns()), job,
                        {x.buffer, y.buffer, result.buffer});
  }
  const Grid merging = grid(job.batch, 2 * parts / walk.items + walk.turns());
  steps.launch(source, "reduce_parts", grid(job.batch * parts, walk.turns()), job,
               {x.buffer, y.buffer, partials});
  steps.launch(source, "merge_parts", merging, job, {partials, result.buffer});
}

/// The result has the type `natural`, or f32 in place of a 16-bit one.
void add_up(Steps& steps, std::string_view operation, const std::array<View, 2>& vectors,
            const View& result, Type natural) {
  check_type(result, natural, vectors[0], true);
  run_reduction(steps, vectors, result, [&](ProgramSource& source) {
    source.define("TAKE", formatted("take_{}", operation));
    source.define("NORM", operation == "nrm2");
    source.define("RESULT_PARTS", parts_of(natural));
    source.include({cl_kernels::reduce_sums});
  });
}

void check_countable(const View& x, Index base) {
  const Index last = x.layout.rows - 1;
  if (last + std::max<Index>(base, 0) <= INT32_MAX && last + base >= INT32_MIN) return;
  refuse(Status::invalid_shape, x,
         formatted("an i32 cannot count its {} elements from {}", x.layout.rows, base));
}

void search(Steps& steps, Reduction reduction, const std::array<View, 2>& vectors,
            const View& result) {
  check_type(result, Type::i32, vectors[0]);
  check_countable(vectors[0], steps.request().index_base);
  run_reduction(steps, vectors, result, [&](ProgramSource& source) {
    source.define("MAGNITUDE", reduction == Reduction::iamax || reduction == Reduction::iamin);
    source.define("SMALLEST", reduction == Reduction::iamin || reduction == Reduction::imin);
    source.define("SKIP_NAN", steps.request().skip_nan);
    source.include({cl_kernels::reduce_search});
  });
}

}  // namespace

void reduce(Steps& steps, Reduction reduction, const View& x, const View& result) {
  const std::array vectors{checked_vector(x), View{}};
  check_types(x);
  check_single(result);
  switch (reduction) {
    case Reduction::sum: return add_up(steps, "sum", vectors, result, x.type);
    case Reduction::asum: return add_up(steps, "asum", vectors, result, real_type(x.type));
    case Reduction::nrm2: return add_up(steps, "nrm2", vectors, result, real_type(x.type));
    default: return search(steps, reduction, vectors, result);
  }
}

void dot(Steps& steps, const View& x, const View& y, const View& result) {
  const View column = checked_vector(x);
  const std::array vectors{column, checked_like(y, column)};
  check_single(result);
  add_up(steps, "dot", vectors, result, x.type);
}

}  // namespace clgemm::blas
