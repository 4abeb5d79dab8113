// The cases of the routines other than GEMM.
#include "cli/selftest/selftest.hpp"
#include "core/text.hpp"
#include "exercise/exercise.hpp"

namespace clgemm::cli::selftest {
namespace {

using exercise::Routine;
using exercise::Spec;

/// Whole numbers, whose result must be exact.
Spec exact_call(bool complex) {
  return {.below = 9,
          .above = 2,
          .alpha = {-2, complex ? 1.0 : 0},
          .beta = {3, complex ? -1.0 : 0},
          .window = {{12, 3, 1, 1, 1}, {20, 3, 1, 1, 1}, 0}};
}

/// Random numbers, and the other choice wherever there is one.
Spec contrary_call() {
  return {.below = 1,
          .above = 70,
          .batch = 3,
          .transpose_a = true,
          .transpose_b = true,
          .conjugate = true,
          .side = Side::right,
          .triangle = Triangle::upper,
          .unit_diagonal = true,
          .alpha = 0.75,
          .window = {{11, 2, 0, 2, 1}, {17, 3, 2, 1, 2}, 1},
          .data = exercise::Data::random,
          .index_base = 1};
}

/// Enough for a solve in several blocks, and in f32 for a reduction that even a CPU shares out.
std::array<Index, 3> sizes_for(const Routine& routine, Type type, bool contrary) {
  using Mnk = std::array<Index, 3>;
  switch (routine.kind) {
    case Routine::Kind::scalars:
    case Routine::Kind::vector: return {0, contrary ? 72 : type == Type::f32 ? 140008 : 20008, 0};
    case Routine::Kind::product: return contrary ? Mnk{24, 72, 24} : Mnk{264, 40, 24};
    case Routine::Kind::list: return {8, 24, 16};
    case Routine::Kind::window: return {8, 0, 4};
    default: return contrary ? Mnk{136, 88, 0} : Mnk{72, 520, 0};
  }
}

/// Nothing is then aligned, and no vector contiguous.
void make_ragged(Spec& call) {
  call.m += 1, call.n += 3, call.k += 1;
  call.order = Order::col_major;
  call.increment_x = 2;
  call.increment_y = -3;
  call.padding = 2;
  call.offset = 1;
}

Spec call_of(const Routine& routine, Type type, bool ragged, bool contrary, std::uint64_t seed) {
  Spec call = contrary ? contrary_call() : exact_call(is_complex(type));
  call.routine = routine.name;
  call.type = type;
  call.math = math_of({}, type);
  call.seed = static_cast<unsigned>(seed);
  std::tie(call.m, call.n, call.k) = std::tuple_cat(sizes_for(routine, type, contrary));
  if (routine.kind == Routine::Kind::list) call.batch += 4;
  if (routine.kind != Routine::Kind::window) call.window = {};
  if (ragged) make_ragged(call);
  return call;
}

std::string fault_of(const Device& device, const Spec& spec) {
  exercise::Exercise call(spec);
  call.upload(device.context);
  call.enqueue(device.handle);
  return call.judge(call.download(device.queue)).fault;
}

}  // namespace

std::vector<Case> routine_cases(std::uint64_t seed) {
  // Aligned and ragged operands have programs of their own, so only f32 gets both.
  constexpr std::pair<Type, bool> storages[] = {
      {Type::f32, false}, {Type::f32, true}, {Type::f64, false}, {Type::c32, false},
      {Type::c64, true},  {Type::f16, true}, {Type::bf16, false}};
  std::vector<Case> cases;
  for (const Routine& routine : exercise::routines()) {
    for (const auto& [type, ragged] : storages) {
      if (!exercise::takes(routine.name, type)) continue;
      for (const bool contrary : {false, true}) {
        const Spec call = call_of(routine, type, ragged, contrary, seed);
        cases.push_back({call.routine, type, "", describe(call),
                         [=](const Device& device) { return fault_of(device, call); }});
      }
    }
  }
  return cases;
}

}  // namespace clgemm::cli::selftest
