// The routines that work place by place. See cl_kernels/blas/map.cl.
#include "blas/level1.hpp"
#include "blas/list.hpp"
#include "blas/rules.hpp"
#include "blas/walk.hpp"
#include "core/arithmetic.hpp"

#include <cl_kernels.hpp>

#include <bit>

namespace clgemm::blas {
namespace {

/// Sets of vectors.
enum : int { x_bit = 1, y_bit = 2, z_bit = 4 };

/// What a call is given, for the reference. For ROT, alpha is the cosine and beta the sine.
struct Given {
  Scalar alpha, beta;
  reference::Stored x, y, z, param;
};

using Formulas = std::vector<reference::Formula>;

struct Operation {
  std::string_view name;
  int reads, writes;
  Formulas (*meaning)(const Given&);  ///< Of each vector that it writes.
  bool keeps_bits = false;
  bool in_place = true;  ///< An output may be the very view that another vector is.
};

Formulas swapped(const Given& in) { return {copied(in.y), copied(in.x)}; }
Formulas copied_x(const Given& in) { return {copied(in.x)}; }
Formulas scaled_x(const Given& in) { return {scaled(in.alpha, in.x)}; }
Formulas added(const Given& in) { return {combined(in.alpha, in.x, 1, in.y)}; }
Formulas multiplied(const Given& in) { return {accumulated(in.alpha, in.x, in.y, in.beta, in.z)}; }

Formulas rotated(const Given& in) {
  return {combined(in.alpha, in.x, in.beta, in.y),
          combined(-std::conj(in.beta), in.x, in.alpha, in.y)};
}

Formulas transformed(const Given& in) {
  const auto [x, y] = modified_rotation(in.x, in.y, in.param);
  return {x, y};
}

constexpr Operation swapping{"swap", x_bit | y_bit, x_bit | y_bit, swapped, true};
constexpr Operation copying{"copy", x_bit, y_bit, copied_x, true};
constexpr Operation scaling{"scal", x_bit, x_bit, scaled_x};
constexpr Operation adding{"axpy", x_bit | y_bit, y_bit, added};
constexpr Operation multiplying{"had", x_bit | y_bit | z_bit, z_bit, multiplied};
constexpr Operation rotating{"rot", x_bit | y_bit, x_bit | y_bit, rotated, false, false};
constexpr Operation transforming{"rotm", x_bit | y_bit, x_bit | y_bit, transformed, false, false};

struct MapArgument {
  std::int64_t n, batch;
  std::array<arguments::View, 3> vectors;
  arguments::View param;
  arguments::Scalar alpha, beta;
};

struct EntryArgument {
  arguments::Scalar alpha;
  std::array<std::int64_t, 2> offsets;
};

bool same_elements(const View& a, const View& b) {
  const auto bare = [](const Layout& layout) {
    return layout.broadcast(layout.rows, layout.cols, layout.batch);
  };
  return a.buffer == b.buffer && bare(a.layout) == bare(b.layout);
}

/// One call. The last vector is always an output.
struct Map {
  Operation operation;
  std::array<View, 3> vectors{};
  std::size_t last;
  View param{};
  Scalar alpha = 0, beta = 0;
  int reads;  ///< What scalars of 0 leave of the operation's.

  Map(const Operation& wanted, std::initializer_list<View> views)
      : operation(wanted), last(views.size() - 1), reads(wanted.reads) {
    const View x = checked_vector(*views.begin());
    std::ranges::transform(views, vectors.begin(),
                           [&](const View& view) { return checked_like(view, x); });
  }

  Type type() const { return vectors[0].type; }
  const View& output() const { return vectors[last]; }

  Access access(std::size_t vector) const {
    if ((operation.writes >> vector & 1) == 0) return Access::read;
    return (reads >> vector & 1) != 0 ? Access::read_write : Access::write;
  }

  /// Drops what is not used. False if there is nothing to map.
  bool claim(Steps& steps) {
    for (std::size_t i = 0; i <= last; ++i) share_batch(output(), {&vectors[i]});
    if (output().layout.empty()) return false;
    std::array<View, 3> claimed{};
    Access outputs = access(last);
    for (std::size_t i = 0; i < last; ++i) {
      if (((reads | operation.writes) >> i & 1) == 0) {
        vectors[i] = {.type = type()};
      } else if (operation.in_place && same_elements(vectors[i], output())) {
        outputs = Access::read_write;
      } else {
        claimed[i] = vectors[i];
      }
    }
    steps.claim({{claimed[0], access(0)},
                 {claimed[1], access(1)},
                 {output(), outputs},
                 {param, Access::read}});
    return true;
  }

  /// The order is free, and memory is quicker forwards.
  void turn_forwards() {
    if (output().layout.row_stride >= 0) return;
    for (View& vector : vectors) {
      vector.layout.offset = vector.layout.index(0, vector.layout.rows - 1, 0);
      vector.layout.row_stride = -vector.layout.row_stride;
    }
  }

  Index runs_per_item(const Steps& steps) const {
    if (steps.in_threads()) return 4;
    // Under Mesa, finding its place costs a work-item more than moving one run.
    if (steps.device().is_mesa())
      return has_few_registers(steps) ? 2 : steps.gpu().item_registers < 255 ? 4 : 8;
    return std::popcount<unsigned>(operation.writes) > 1 ? 2 : 1;
  }

  void launch(Steps& steps, std::span<const EntryArgument> list = {}) {
    turn_forwards();
    // A thread's stretches are no power of two apart, or they would share the sets of its cache.
    Walk walk(steps, type(), vectors, runs_per_item(steps), steps.in_threads() ? 1000 : 1);
    walk.aligned =
        walk.aligned && std::ranges::all_of(list, [&](const EntryArgument& entry) {
          return entry.offsets[0] % walk.width == 0 && entry.offsets[1] % walk.width == 0;
        });
    ProgramSource source = walk.source(steps, type());
    source.define("OPERATION", operation.name);
    source.define("READS", reads);
    source.define("WRITES", operation.writes);
    source.define("KEEPS_BITS", operation.keeps_bits);
    source.define("MATRICES", !param.layout.empty());
    source.define("LISTED", !list.empty());
    source.include({cl_kernels::map});

    const auto& [x, y, z] = vectors;
    const MapArgument map{output().layout.rows,
                          list.empty() ? output().layout.batch : std::ssize(list),
                          {argument(x), argument(y), argument(z)},
                          argument(param),
                          argument(alpha, type()),
                          argument(beta, type())};
    const Index jobs = map.batch * ceil_div(map.n, walk.job_length());
    cl_mem extra = list.empty() ? param.buffer : steps.upload(std::as_bytes(list));
    steps.launch(source, "map_vectors", steps.grid(jobs, walk.items, walk.turns()),
                 {map, {x.buffer, y.buffer, z.buffer, extra}}, [&](Trial& trial) {
                   for (const Walk::Round& round : walk.rounds())
                     prove(trial, round, !list.empty());
                 });
  }

  void prove(Trial& trial, const Walk::Round& round, bool listed) const {
    Map small = *this;
    std::array<Sample, 3> samples{};
    for (std::size_t i = 0; i <= last; ++i) {
      samples[i] = trial.vector(type(), round.n, round.batch, round.storage);
      small.vectors[i] = samples[i].view;
    }
    // ROTM's flags are 0, 1 and -1.
    const Sample parameters =
        trial.vector(type(), 5, round.batch, {}, [](Index entry, Index row, Index) {
          return static_cast<double>(row == 0 ? (entry + 1) % 3 - 1 : row - entry);
        });
    if (!param.layout.empty()) small.param = parameters.view;
    small.alpha = (reads & x_bit) == 0                  ? 0
                  : operation.writes == (x_bit | y_bit) ? 2
                                                        : some_scalar(type(), 2);
    small.beta = last == 2 && (reads & z_bit) == 0 ? 0 : some_scalar(type(), -3);

    const auto& [x, y, z] = samples;
    const std::vector<reference::Formula> formulas = operation.meaning(
        {small.alpha, small.beta, x.stored(), y.stored(), z.stored(), parameters.stored()});
    for (std::size_t i = 0, next = 0; i <= last; ++i) {
      if ((operation.writes >> i & 1) != 0) trial.expect(samples[i], formulas.at(next++));
    }

    std::vector<EntryArgument> list;
    for (Index entry = 0; listed && entry < round.batch; ++entry) {
      const Index offset = entry * x.view.layout.batch_stride * parts_of(type());
      list.push_back({argument(small.alpha, type()), {offset, offset}});
    }
    if (listed)
      small.alpha = 0,
      small.vectors[0].layout.batch_stride = small.vectors[1].layout.batch_stride = 0;
    small.launch(trial.steps, list);
  }

  void run(Steps& steps) {
    if (claim(steps)) launch(steps);
  }
};

}  // namespace

void swap(Steps& steps, const View& x, const View& y) { Map(swapping, {x, y}).run(steps); }

void copy(Steps& steps, const View& x, const View& y) { Map(copying, {x, y}).run(steps); }

void scal(Steps& steps, Scalar alpha, const View& x) {
  Map map(scaling, {x});
  map.alpha = checked_scalar("alpha", alpha, x.type);
  if (map.claim(steps) && map.alpha != 1.0) map.launch(steps);
}

void axpy(Steps& steps, Scalar alpha, const View& x, const View& y) {
  Map map(adding, {x, y});
  map.alpha = checked_scalar("alpha", alpha, x.type);
  if (map.alpha == 0.0) map.reads = y_bit;
  if (map.claim(steps) && map.alpha != 0.0) map.launch(steps);
}

void axpy_list(Steps& steps, std::span<const clgemm_axpy_entry> entries, const View& x,
               const View& y) {
  Map map(adding, {x, y});
  std::vector<Scalar> alphas(entries.size());
  for (std::size_t i = 0; i < entries.size(); ++i) try {
      alphas[i] = checked_scalar("alpha", {entries[i].alpha.real, entries[i].alpha.imag}, x.type);
    } catch (const Error& error) {
      throw in_entry(error, i);
    }
  const auto x_offset = [&](std::size_t i) {
    return alphas[i] != 0.0 ? std::optional(entries[i].x_offset) : std::nullopt;
  };
  const auto y_offset = [&](std::size_t i) { return entries[i].y_offset; };
  claim_list(steps, {map.vectors[1], entries.size(), y_offset}, Access::read_write,
             {map.vectors[0], entries.size(), x_offset});
  if (y.layout.empty()) return;

  const Index parts = parts_of(x.type);
  std::vector<EntryArgument> list;
  list.reserve(entries.size());
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (const auto offset = x_offset(i))
      list.push_back({argument(alphas[i], x.type), {*offset * parts, y_offset(i) * parts}});
  }
  for (View& vector : map.vectors) vector.layout.batch_stride = 0;
  if (!list.empty()) map.launch(steps, list);
}

void had(Steps& steps, Scalar alpha, const View& x, const View& y, Scalar beta, const View& z) {
  Map map(multiplying, {x, y, z});
  map.alpha = checked_scalar("alpha", alpha, x.type);
  map.beta = checked_scalar("beta", beta, x.type);
  map.reads = (map.alpha != 0.0 ? x_bit | y_bit : 0) | (map.beta != 0.0 ? z_bit : 0);
  map.run(steps);
}

void rot(Steps& steps, const View& x, const View& y, double c, Scalar s) {
  Map map(rotating, {x, y});
  map.alpha = checked_scalar("c", c, x.type);
  map.beta = checked_scalar("s", s, x.type);
  map.run(steps);
}

void rotm(Steps& steps, const View& x, const View& y, const View& param) {
  Map map(transforming, {x, y});
  map.param = checked_param(param, x);
  share_batch(y, {&map.param});
  map.run(steps);
}

}  // namespace clgemm::blas
