#include "cli/bench/task.hpp"
#include "cli/report.hpp"
#include "reference/stored.hpp"

namespace clgemm::cli::bench {
namespace {

using exercise::Exercise;
using exercise::Routine;

Scalar from_c(clgemm_scalar value) { return {value.real, value.imag}; }

/// The most powers of two by which one call moves the size of what it overwrites. Adding to it
/// does not count: a sum stops growing when its terms are rounded away.
double drift_of(const Routine& routine, const Exercise& exercise) {
  const exercise::Spec& spec = exercise.spec;
  const auto bits = [](double factor) { return std::abs(std::log2(factor)); };
  if (routine.name == "scal") return bits(std::abs(spec.alpha));
  if (routine.name == "rot") return bits(std::hypot(spec.alpha.real(), std::abs(spec.beta)));
  if (routine.name == "rotm") return 0.01;  // By the rounding of its parameters.
  if (routine.kind == Routine::Kind::scalars) return 2;
  if (routine.is_triangular()) {
    // Triangles to solve with are well conditioned; a sum of random terms grows as their root.
    const auto terms = static_cast<double>(exercise.operands.front().host.layout.rows);
    return bits(std::abs(spec.alpha)) + (routine.solves() ? 2 : 1 + bits(terms) / 2);
  }
  double beta = std::abs(spec.beta);
  for (const GemmEntry& entry : exercise.gemm_entries)
    beta = std::max(beta, std::abs(from_c(entry.beta)));
  return bits(std::max(beta, 1.0));
}

/// Random data has ties, and outside BLAS no rule says which of them a search must find.
void plant_one_extreme(HostMatrix& x, double extreme) {
  if (extreme == 0) {
    reference::assign(x, x.view(), [&](reference::Position at) {
      const Scalar value = x.at(at.entry, at.row, 0);
      return value == 0.0 ? 1 : value;
    });
  }
  for (Index entry = 0; entry < x.layout.batch; ++entry)
    x.set(entry, x.layout.rows / 2, 0, extreme);
}

/// A NaN would disqualify a peer that multiplies by 0 what it should ignore: an output with a beta
/// of 0, or the imaginary parts of a Hermitian diagonal.
void clear_ignored_values(const Routine& routine, exercise::Operand& operand) {
  if (operand.written && !operand.read && (routine.has("beta") || routine.has("real_beta")))
    std::ranges::fill(operand.host.bytes, std::byte{});
  if (!routine.is_hermitian() || operand.structure.triangle == Triangle::both || !operand.read)
    return;
  for (Index entry = 0; entry < operand.host.layout.batch; ++entry)
    for (Index i = 0; i < operand.host.layout.rows; ++i)
      operand.set(entry, i, i, operand.at(entry, i, i).real());
}

class RoutineTask : public Task {
 public:
  RoutineTask(const exercise::Spec& call, Index plans)
      : routine_(exercise::routine_named(call.routine)), exercise_(call) {
    if (call.routine == "rotm") {
      constexpr std::array rotation{-1.0, 0.6, -0.8, 0.8,
                                    0.6};  // A full matrix that keeps lengths.
      exercise_.operand("param").host.generate([&](Index, Index i, Index) { return rotation[i]; });
    }
    for (const auto& [search, extreme] : {std::pair("imax", 2), {"imin", -2}, {"iamin", 0}})
      if (call.routine == search) plant_one_extreme(exercise_.operand("x").host, extreme);
    for (exercise::Operand& operand : exercise_.operands) {
      clear_ignored_values(routine_, operand);
      operands.push_back({&operand.host, operand.ld, operand.written});
    }
    const double spare_bits = call.type == Type::f16 ? 8 : is_double(call.type) ? 900 : 96;
    const double calls = spare_bits / drift_of(routine_, exercise_) / static_cast<double>(plans);
    stamina = static_cast<int>(calls >= 1 ? std::min<double>(calls, INT_MAX) : 1);
    amounts = {{"gflops", exercise_.flops()}, {"gbps", exercise_.bytes()}};
  }

  Launch load(const Device& device, const std::string& plan) override {
    if (exercise_.operands.front().buffer() != nullptr) exercise_.restore(device.queue);
    // NVIDIA's driver takes several times as long over Exercise::upload()'s buffers.
    for (exercise::Operand& each : exercise_.operands)
      if (each.buffer() == nullptr) each.buffer = upload(device, each.host);
    Launch launch{.enqueue = [&, options = BlasOptions{.plan = plan}] {
      exercise_.enqueue(device.handle, options);
    }};
    for (const exercise::Operand& each : exercise_.operands) launch.buffers.push_back(each.buffer);
    return launch;
  }

  BlasCall in_blas_terms() const override {
    const exercise::Spec& s = exercise_.spec;
    if (s.increment_x < 0 && routine_.has("x") && !routine_.has("y") && !routine_.has("A"))
      throw Unavailable("BLAS does nothing with a lone vector whose increment is negative");
    const bool complex = is_complex(s.type), lower = s.triangle == Triangle::lower;
    const Scalars real_alpha{real_type(s.type), {s.alpha}}, beta{s.type, {s.beta}};
    BlasCall call{routine_, s.type, s.math, s.batch, {}, s.window};
    call.arguments = {{"order", s.order == Order::row_major ? Cblas::row_major : Cblas::col_major},
                      {"op_a", op_for(s.transpose_a, s.conjugate && complex)},
                      {"op_b", op_for(s.transpose_b, s.conjugate && complex)},
                      {"transpose", op_for(s.transpose_a, false)},
                      {"adjoint", op_for(s.transpose_a, complex)},
                      {"triangle", lower ? Cblas::lower : Cblas::upper},
                      {"diagonal", s.unit_diagonal ? Cblas::unit : Cblas::non_unit},
                      {"side", s.side == Side::left ? Cblas::left : Cblas::right},
                      {"m", s.m},
                      {"n", s.n},
                      {"k", s.k},
                      {"below", s.below},
                      {"above", s.above},
                      {"width", lower ? s.below : s.above},
                      {"alpha", Scalars{s.type, {s.alpha}}},
                      {"real_alpha", real_alpha},
                      {"cosine", real_alpha},
                      {"beta", beta},
                      {"sine", beta},
                      {"real_beta", Scalars{real_type(s.type), {s.beta}}}};
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const exercise::Operand& own = exercise_.operands[i];
      const Layout& at = own.host.layout;
      const bool has_step = own.name.find_first_not_of("ABCxyz") == std::string::npos;
      const auto step = has_step && !own.structure.packed ? std::optional(own.ld) : std::nullopt;
      call.arguments[own.name] = Place{i, step, own.start, at.batch == 1 ? 0 : at.batch_stride};
    }
    if (routine_.kind == Routine::Kind::list) add_entries(call);
    return call;
  }

  /// Quick if they are, bit for bit, the results that were judged last.
  Json judge(std::vector<HostMatrix> results, std::optional<F32Math>) override {
    if (!std::ranges::equal(results, judged_, {}, &HostMatrix::bytes, &HostMatrix::bytes)) {
      const auto [fault, relative_error] = exercise_.judge(results);
      check_ = {{"right", fault.empty()}, {"relative_error", number(relative_error)}};
      if (!fault.empty()) check_["fault"] = fault;
      judged_ = std::move(results);
    }
    return {{"check", check_}};
  }

 private:
  /// Each entry of a list has its own scalars and places.
  void add_entries(BlasCall& call) const {
    Scalars alpha{call.type}, beta{call.type};
    const auto list = [&](const char* name, Index offset) {
      std::get<Place>(call.arguments[name]).listed.push_back(offset);
    };
    for (const AxpyEntry& entry : exercise_.axpy_entries) {
      list("x", entry.x_offset), list("y", entry.y_offset);
      alpha.values.push_back(from_c(entry.alpha));
    }
    for (const GemmEntry& entry : exercise_.gemm_entries) {
      list("A", entry.a_offset), list("B", entry.b_offset), list("C", entry.c_offset);
      alpha.values.push_back(from_c(entry.alpha));
      beta.values.push_back(from_c(entry.beta));
    }
    call.arguments["alpha"] = alpha;
    call.arguments["beta"] = beta;
  }

  const Routine& routine_;
  Exercise exercise_;
  std::vector<HostMatrix> judged_;
  Json check_;
};

}  // namespace

std::shared_ptr<Task> routine_task(const exercise::Spec& call, Index plans) {
  return std::make_shared<RoutineTask>(call, plans);
}

}  // namespace clgemm::cli::bench
