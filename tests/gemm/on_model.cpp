#include "on_model.hpp"

#include "core/arithmetic.hpp"
#include "gemm/bind.hpp"
#include "gemm/proof.hpp"
#include "platform/process.hpp"
#include "problems.hpp"
#include "reference/gemm.hpp"
#include "runtime/devices.hpp"
#include "support/catch.hpp"

#include <random>

namespace clgemm::engine {

using runtime::Trial;

cl::Device OnModel::device() {
  return runtime::find_device(platform::environment("CLGEMM_DEVICE"));
}

OnModel::OnModel(const std::string& source, DeviceFacts facts, const std::string& warnings)
    : facts_(std::move(facts)), program_(context_, source) {
  try {
    program_.build(("-cl-std=CL1.2 " + warnings).c_str());
  } catch (const cl::Error&) {
    FAIL(program_.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device()));
  }
}

std::string OnModel::run(const runtime::Proof& proof) const {
  return Trial::run(proof, program_, queue_, facts_).wrong.value_or("");
}

std::string OnModel::run_proof(const Plan& plan, const Problem& problem) const {
  return run([&](Trial& trial) { prove(trial, plan.program(), problem); });
}

Problem with_extents(Problem problem, Extents extents, Index batch) {
  const auto [a, b, c] = std::tie(problem.a.form, problem.b.form, problem.c.form);
  const auto fitted = [](Index extent, bool runs) { return runs ? round_up(extent, 4) : extent; };
  problem.m = fitted(extents.m, a.aligned && !a.along_k);
  problem.n = fitted(extents.n, (b.aligned && !b.along_k) || c.aligned);
  problem.k = fitted(extents.k, (a.aligned && a.along_k) || (b.aligned && b.along_k));
  problem.batch = batch;
  return problem;
}

void list_product(Trial& trial, const Plan& plan, const Problem& problem, bool strided,
                  Scalar alpha, Scalar beta, Index least_alignment) {
  std::minstd_rand dice(static_cast<unsigned>(problem.k));
  const auto make = [&](const Side& side, Index rows, Index cols, bool by_rows) {
    const Form& form = side.form;
    const Index alignment = std::max<Index>(least_alignment, form.pitched ? 16 / size_of(side.type)
                                                             : form.aligned ? 4
                                                                            : 1);
    const int span = is_integer(side.type) ? 256 : 8;
    return trial.matrix(side.type, rows, cols, problem.batch,
                        {by_rows, alignment, strided && alignment == 1, form.shared},
                        [&](Index, Index, Index) {
                          const int value = static_cast<int>(dice() % span) - span / 2;
                          return Scalar(value);
                        });
  };
  const Trial::Matrix a = make(problem.a, problem.m, problem.k, problem.a.form.along_k);
  const Trial::Matrix b = make(problem.b, problem.k, problem.n, !problem.b.form.along_k);
  const Trial::Matrix c = make(problem.c, problem.m, problem.n, true);
  const std::optional<Type> bias_type = problem.epilogue.bias;
  const Activation activation = problem.epilogue.activation;
  Operands operands{alpha, a.view, b.view, beta, c.view, std::nullopt, activation};
  reference::Gemm gemm{alpha, a.host, b.host, beta, c.host, std::nullopt, activation};
  if (bias_type) {
    const Trial::Matrix bias = make({*bias_type, {}}, 1, problem.n, true);
    operands.bias = bias.view, gemm.bias = bias.host;
    operands.bias->layout = bias.view.layout.broadcast(problem.m, problem.n, problem.batch);
  }
  const auto right = std::make_shared<HostMatrix>(reference::compute(gemm));
  trial.expect(
      c, [right](Index entry, Index row, Index col) { return right->at(entry, row, col); },
      activation == Activation::gelu ? Trial::Match::closely : Trial::Match::exactly);

  std::vector<const runtime::Kernel*> kernels;
  kernels.reserve(plan.steps.size());
  for (const Step& step : plan.steps)
    kernels.push_back(&trial.kernel(plan.program(), step.kernel, step.grid, {}));
  add_steps(plan, kernels, operands, 0, trial);
}

Problem problem_of_turn(Type type, unsigned turn) {
  const auto form = [](unsigned bits) {
    return Form{.along_k = (bits & 1) != 0, .aligned = (bits & 2) != 0, .pitched = (bits & 4) != 0};
  };
  Problem problem = test::cube(4096, type);
  problem.a.form = form(turn), problem.b.form = form(5 * turn + turn / 8);
  problem.b.form.shared = turn % 5 == 0;
  problem.c.form = {.along_k = true, .aligned = turn % 3 != 0};
  if (!is_integer(type) && turn / 2 % 2 != 0) problem.c.type = Type::f32;
  if (turn % 5 < 2) problem.epilogue.bias = problem.c.type;
  if (turn % 7 == 1) problem.epilogue.activation = Activation::relu;
  if (turn % 7 == 2 && !is_integer(type)) problem.epilogue.activation = Activation::gelu;
  return problem;
}

}  // namespace clgemm::engine
