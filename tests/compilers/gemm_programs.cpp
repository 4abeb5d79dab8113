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

/// Each format of weights, and each way to scales, groups and the matrices beside C.
std::vector<std::pair<std::string, Problem>> layers() {
  std::vector<std::pair<std::string, Problem>> all;
  const auto add = [&](std::string_view how, const Problem& problem) {
    all.emplace_back(formatted("a layer of {}{}", name_of(problem.b.type), how), problem);
  };
  for (const Type weights : block_types) add("", layer(1, Type::f32, weights));
  for (const Type weights : {Type::f16, Type::i8}) add("", layer(1, Type::f32, weights));
  for (const Index m : {2, 4, 8, 1024}) add("", layer(m, Type::bf16, Type::q4_k));
  for (const Index m : {1, 8, 1024}) {
    Problem blocked = layer(m, Type::f16, Type::e4m3);
    blocked.b.scaling = {128, 128};
    blocked.b.form = {.along_k = m > 1};
    add(", unaligned, with scales by blocks", blocked);
  }
  for (const Type weights : {Type::bf16, Type::e4m3, Type::q6_k}) {
    for (const Index m : {8, 4096}) {
      Problem experts = layer(m, Type::bf16, weights, 8);
      experts.epilogue = {Type::f32, silu, true, true, true};
      add(", in groups, with all matrices beside C", experts);
    }
  }
  return all;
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
  if (field.on_matrix_units.empty() && is_large(problem) && !problem.is_coded()) {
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
  for (const auto& [form, problem] : layers()) {
    const std::string call = formatted("{} x {} x {}, {}", problem.m, problem.n, problem.k, form);
    for (const Plan& plan : plans_for(problem, device)) {
      if (!seen.insert(formatted("{} {}", form, tile_of(plan))).second) continue;
      for (const engine::Program& program : plan.programs) {
        const bool is_own = &program == &plan.program();
        all.push_back({program, is_own ? family_of(plan) : "convert", problem.a.type, call});
      }
    }
  }
  return all;
}

}  // namespace clgemm::test
