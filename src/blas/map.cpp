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

struct Operation {
  std::string_view name;
  int reads, writes;
  bool keeps_bits = false;
  bool in_place = true;  ///< An output may be the very view that another vector is.
};

constexpr Operation swapping{"swap", x_bit | y_bit, x_bit | y_bit, true};
constexpr Operation copying{"copy", x_bit, y_bit, true};
constexpr Operation scaling{"scal", x_bit, x_bit};
constexpr Operation adding{"axpy", x_bit | y_bit, y_bit};
constexpr Operation multiplying{"had", x_bit | y_bit | z_bit, z_bit};
constexpr Operation rotating{"rot", x_bit | y_bit, x_bit | y_bit, false, false};
constexpr Operation transforming{"rotm", x_bit | y_bit, x_bit | y_bit, false, false};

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

  void launch(Steps& steps, std::span<const EntryArgument> list = {}) {
    turn_forwards();
    const bool threads = steps.style() == Style::threads;
    // A thread's stretches are no power of two apart, or they would share the sets of its cache.
    const bool writes_two = std::popcount<unsigned>(operation.writes) > 1;
    Walk walk(steps, type(), vectors, threads ? 4 : writes_two ? 2 : 1, threads ? 1000 : 1);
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
    steps.launch(source, "map_vectors", steps.grid(jobs, walk.items, walk.turns()), map,
                 {x.buffer, y.buffer, z.buffer, extra});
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
  claim_list(steps, entries.size(), {map.vectors[1], y_offset}, Access::read_write,
             {map.vectors[0], x_offset});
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
