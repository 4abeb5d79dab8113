#include "blas/convert.hpp"
#include "blas/convolution.hpp"
#include "blas/level1.hpp"
#include "blas/level2.hpp"
#include "blas/level3.hpp"
#include "blas/rank_update.hpp"
#include "compilers/programs.hpp"
#include "core/text.hpp"

#include <set>

namespace clgemm::test {
namespace {

using blas::Mirror;
using blas::Reduction;
using blas::Steps;
using runtime::View;

/// Notes the program of each kernel that is asked for, and hands out one that does nothing.
class Notebook final : public runtime::StepList {
 public:
  Notebook(const DeviceFacts& device, const runtime::Runtime& host)
      : StepList(device, host.context), idle_(idle_program(host.context), "idle", host.device) {
    idle_.max_group_size = device.max_group_size;
  }

  Index scratch_limit() const override { return limit; }
  std::optional<Error> why_no_room(Index /*bytes*/) override { return std::nullopt; }

  Index limit = 0;
  std::vector<runtime::Program> noted;

 private:
  static cl::Program idle_program(const cl::Context& context) {
    return {context, "__kernel void idle() {}", true};
  }

  const runtime::Kernel& find_kernel(const runtime::Program& program, const char* name,
                                     const runtime::Proof& /*proof*/) override {
    // The products within a routine are planned for the host's device.
    if (name != std::string_view("gemm") && seen_.insert(program.source).second)
      noted.push_back(program);
    return idle_;
  }

  runtime::Kernel idle_;
  std::set<runtime::ProgramSource> seen_;
};

struct Storage {
  std::string_view name;
  Order order;
  Index offset, increment;
};

constexpr Storage storages[] = {{"by rows", Order::row_major, 0, 1},
                                {"by columns", Order::col_major, 0, 1},
                                {"by rows, unaligned", Order::row_major, 1, 1},
                                {"by columns, strided", Order::col_major, 1, 2}};

/// Views in buffers of their own, which are never touched.
struct Views {
  View matrix(Index rows, Index cols, Structure structure = {}) {
    Layout layout = Layout::dense(rows, cols, storage.order);
    layout.offset = storage.offset;
    return view(type, layout, structure);
  }
  View vector(Index length) {
    return view(type, {length, 1, storage.increment, 1, storage.offset});
  }
  View single(Type of) { return view(of, Layout::dense(1, 1)); }
  View lower(Index order) { return matrix(order, order, {.triangle = Triangle::lower}); }

  View view(Type of, const Layout& layout, const Structure& structure = {}) {
    const Index bytes = 5 * layout.end() * size_of(of);  // With room for the entries of a list.
    buffers.emplace_back(context, CL_MEM_READ_WRITE, static_cast<std::size_t>(bytes));
    return {"operand", buffers.back()(), of, layout, false, structure};
  }

  cl::Context context;
  Type type;
  Storage storage;
  std::vector<cl::Buffer> buffers = {};
};

using Call = std::function<void(Steps&)>;

/// A call for each program, and sizes at which a GPU shares out the work.
std::vector<std::pair<std::string_view, Call>> calls_on(Views& v) {
  constexpr Index length = 1 << 18, n = 512;
  const View x = v.vector(length), y = v.vector(length), z = v.vector(length);
  const View p = v.vector(n), q = v.vector(n), r = v.vector(n);
  const View a = v.matrix(n, n), b = v.matrix(n, n), c = v.matrix(n, n), lower = v.lower(n);
  const View band = v.matrix(n, n, {.band = Band{3, 5}});
  const View one = v.single(v.type), real = v.single(real_type(v.type));
  const View index = v.single(Type::i32), five = v.vector(5);
  const View one2 = v.single(v.type), one3 = v.single(v.type), one4 = v.single(v.type);
  const Mirror mirror = is_complex(v.type) ? Mirror::hermitian : Mirror::symmetric;
  const blas::SlidingWindow window({{32, 3, 1, 1, 1}, {32, 3, 1, 1, 1}, 0});
  const View image = v.matrix(8, window.pixels), result = v.matrix(16, window.places);
  const View columns = v.matrix(8 * window.taps, window.places);
  const View kernels = v.matrix(16, 8 * window.taps);
  const std::vector<clgemm_axpy_entry> axpys{{{2, 0}, 0, 0}, {{3, 0}, 0, 2 * n}};
  const auto solve = blas::Triangular::solve, multiply = blas::Triangular::multiply;

  std::vector<std::pair<std::string_view, Call>> calls{
      {"swap", [=](Steps& s) { blas::swap(s, x, y); }},
      {"copy", [=](Steps& s) { blas::copy(s, x, y); }},
      {"scal", [=](Steps& s) { blas::scal(s, 2, x); }},
      {"axpy", [=](Steps& s) { blas::axpy(s, 2, x, y); }},
      {"axpy_list", [=](Steps& s) { blas::axpy_list(s, axpys, p, q); }},
      {"had", [=](Steps& s) { blas::had(s, 2, x, y, 3, z); }},
      {"rot", [=](Steps& s) { blas::rot(s, x, y, 0.6, 0.8); }},
      {"rotg", [=](Steps& s) { blas::rotg(s, one, one2, real, one3); }},
      {"dot", [=](Steps& s) { blas::dot(s, x, y, one); }},
      {"sum", [=](Steps& s) { blas::reduce(s, Reduction::sum, x, one); }},
      {"asum", [=](Steps& s) { blas::reduce(s, Reduction::asum, x, real); }},
      {"nrm2", [=](Steps& s) { blas::reduce(s, Reduction::nrm2, x, real); }},
      {"iamax", [=](Steps& s) { blas::reduce(s, Reduction::iamax, x, index); }},
      {"gemv", [=](Steps& s) { blas::gemv(s, Mirror::nothing, 2, a, p, 3, q); }},
      {"gbmv", [=](Steps& s) { blas::gemv(s, Mirror::nothing, 2, band, p, 3, q); }},
      {"symv", [=](Steps& s) { blas::gemv(s, mirror, 2, lower, p, 3, q); }},
      {"trmv", [=](Steps& s) { blas::trmv(s, lower, p); }},
      {"trsv", [=](Steps& s) { blas::trsv(s, lower, p); }},
      {"ger", [=](Steps& s) { blas::ger(s, 2, p, q, a); }},
      {"syr2", [=](Steps& s) { blas::syr2(s, true, 2, q, r, lower); }},
      {"symm", [=](Steps& s) { blas::symm(s, mirror, false, 2, lower, b, 3, c); }},
      {"syrk", [=](Steps& s) { blas::rank_k(s, mirror, 2, a, std::nullopt, 3, lower); }},
      {"trmm", [=](Steps& s) { blas::apply_triangle(s, multiply, true, 2, lower, b); }},
      {"trsm", [=](Steps& s) { blas::apply_triangle(s, solve, false, 2, lower, b); }},
      {"im2col", [=](Steps& s) { blas::im2col(s, window, image, columns); }},
      {"col2im", [=](Steps& s) { blas::col2im(s, window, columns, 3, image); }},
      {"convgemm", [=](Steps& s) { blas::convgemm(s, window, kernels, image, result); }}};
  if (!is_complex(v.type)) {
    const engine::Scales scales{v.view(Type::f32, Layout::dense(n, 4)), 1, n / 4};
    const blas::Scaled fp8{v.view(Type::e4m3, a.layout), scales};
    const blas::Scaled turned{v.view(Type::i8, Layout::dense(n, n)), std::nullopt};
    calls.emplace_back("convert", [=](Steps& s) { blas::convert(s, {a, std::nullopt}, fp8); });
    calls.emplace_back("convert", [=](Steps& s) { blas::convert(s, turned, {a, std::nullopt}); });
    calls.emplace_back("rotm", [=](Steps& s) { blas::rotm(s, x, y, five); });
    calls.emplace_back("rotmg", [=](Steps& s) { blas::rotmg(s, one, one2, one3, one4, five); });
  }
  return calls;
}

}  // namespace

std::vector<Planned> routine_programs(const DeviceFacts& device) {
  const cl::Context context(CL_DEVICE_TYPE_CPU);
  const cl::CommandQueue queue(context);
  runtime::Runtime host(queue());
  engine::Engine engine(host);
  Notebook notebook(device, host);

  std::vector<Planned> all;
  for (const Type type : {Type::f32, Type::f16, Type::bf16, Type::c32, Type::f64, Type::c64}) {
    if (!device.supports(type)) continue;
    for (const Storage& storage : storages) {
      Views views{context, type, storage};
      for (const auto& [routine, call] : calls_on(views)) {
        // Without scratch, other kernels step in. This plan brings the GPUs' style.
        for (const Index scratch : {Index{1} << 28, Index{0}}) {
          notebook.limit = scratch;
          notebook.clear();
          Steps::list(notebook, engine, {.plan = "plain"}, call);
        }
        for (const runtime::Program& program : std::exchange(notebook.noted, {}))
          all.push_back({program, "routines", type, formatted("{} {}", routine, storage.name)});
      }
    }
  }
  return all;
}

}  // namespace clgemm::test
