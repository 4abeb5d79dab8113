#include "compilers/programs.hpp"
#include "core/text.hpp"
#include "gemm/feedback/race.hpp"
#include "gemm/plan_name.hpp"
#include "gemm/problems.hpp"

#include <set>

namespace clgemm::test {
namespace {

using engine::Plan;
using engine::Problem;

/// Large ones first.
std::vector<Problem> shapes_in(Type type) {
  std::vector<Problem> all;
  for (const Index size : {4096, 1024, 256, 64, 16}) all.push_back(cube(size, type));
  for (const Index thin : {1, 2, 4, 8, 16, 32, 48}) {
    all.push_back(product(thin, 4096, 4096, type));
    all.push_back(product(4096, thin, 4096, type));
  }
  all.push_back(product(4096, 4096, 32, type));
  all.push_back(product(64, 64, 65536, type));
  all.push_back(product(8, 8, 8, type, 65536));
  all.push_back(product(32, 32, 32, type, 4096));
  return all;
}

bool is_large(const Problem& problem) {
  return std::min({problem.m, problem.n, problem.k}) >= 2048;
}

/// Nothing is aligned, and the epilogue is the longest that the type has.
Problem awkward(Problem problem) {
  const Type type = problem.a.type;
  problem.a.form = {.along_k = false};
  problem.b.form = problem.c.form = {.along_k = true};
  problem.epilogue.bias = problem.c.type;
  if (!is_complex(type)) problem.epilogue.activation = is_integer(type) ? relu : gelu;
  return problem;
}

/// BLAS's letters say which of A and B are transposed.
std::vector<std::pair<std::string, Problem>> forms_of(const Problem& plain) {
  Problem across = plain, along = plain;
  across.a.form.along_k = false;
  along.b.form.along_k = true;
  std::vector<std::pair<std::string, Problem>> forms{
      {"NN", plain}, {"TT, unaligned, with an epilogue", awkward(plain)}};
  // Weights mostly lie along k.
  if (is_large(plain) || plain.m < plain.n) forms.emplace_back("NT", along);
  if (is_large(plain)) forms.emplace_back("TN", across);
  if (plain.batch == 4096) forms.emplace_back("NN, a list", plain).second.listed = true;
  return forms;
}

/// Those that would race if none spilled, the last resort, and what matrix units do only if asked.
std::vector<Plan> plans_for(const Problem& problem, const DeviceFacts& device) {
  const engine::Field field(problem, device);
  const engine::Gauge none_spills = [](const Plan&) { return 0; };
  std::vector<Plan> plans;
  for (const std::vector<Plan>* kind : {&field.portable, &field.on_matrix_units}) {
    for (const Plan* plan : engine::first_that_fit(*kind, none_spills, 3)) plans.push_back(*plan);
  }
  plans.push_back(engine::make_plans(problem, device, "plain").plans.at(0));
  if (field.on_matrix_units.empty() && is_large(problem)) {
    engine::Offer lax = engine::family_named("matrix").offer(problem, device, {{"lax", 1}});
    if (!lax.plans.empty()) plans.push_back(std::move(lax.plans.front()));
  }
  return plans;
}

/// Its name, but for how k is split and what is repacked.
std::string tile_of(const Plan& plan) {
  engine::PlanName name = engine::PlanName::parse(plan.name);
  std::erase_if(name.settings, [](const auto& setting) {
    return setting.parameter == "split_k" || setting.parameter.starts_with("repack");
  });
  return name.text();
}

}  // namespace

std::vector<Planned> gemm_programs(const DeviceFacts& device) {
  std::vector<Planned> all;
  std::set<std::string> seen;
  for (const Type type :
       {Type::f32, Type::f16, Type::bf16, Type::i8, Type::c32, Type::f64, Type::c64}) {
    if (!device.supports(type)) continue;
    for (const Problem& shape : shapes_in(type)) {
      for (const auto& [form, problem] : forms_of(shape)) {
        const std::string call = formatted("{} x {} x {}, batch {}, {}", problem.m, problem.n,
                                           problem.k, problem.batch, form);
        std::set<engine::Reliance> led;
        for (const Plan& plan : plans_for(problem, device)) {
          const bool leads = led.insert(reliance_of(plan)).second && is_large(problem);
          // A kernel that helps is new once in each type and form, and the family's own for each
          // tile.
          bool is_new = false;
          for (const engine::Step& step : plan.steps) {
            const std::string kernel = &step == &*plan.product() ? tile_of(plan) : step.kernel;
            is_new |= seen.insert(formatted("{} {} {}", name_of(type), form, kernel)).second;
          }
          if (is_new) all.push_back({plan.program(), family_of(plan), type, call, leads});
        }
      }
    }
  }
  return all;
}

}  // namespace clgemm::test
