// Stepping down from spills, and races, on a GPU whose compiler and clock are made up.
#include "gemm/feedback/race.hpp"

#include "gemm/feedback/feedback.hpp"
#include "gemm/feedback/size_class.hpp"
#include "gemm/planner.hpp"
#include "gemm/rewrites/decode.hpp"
#include "problems.hpp"
#include "support/catch.hpp"
#include "support/recorded_devices.hpp"

#include <set>

namespace clgemm::engine {
namespace {

DeviceFacts strange_gpu(Index compute_units) {
  DeviceFacts device = test::nvidia("a strange GPU", 0, compute_units);
  device.vendor = device.platform = "Strangers";
  device.global_memory = Index{8} << 30;
  device.max_allocation = Index{2} << 30;
  return device;
}

double share_of(const Plan& plan) { return Build::of(plan).share; }

bool have_one_tile(const Plan& x, const Plan& y) {
  return Build::of(x).tile_m == Build::of(y).tile_m && Build::of(x).tile_n == Build::of(y).tile_n;
}

bool is_refused(const Offer& offer, const std::string& name, std::string_view reason) {
  return std::ranges::any_of(offer.refusals, [&](const Refusal& refusal) {
    return refusal.name == name && test::contains(refusal.reason, std::string(reason));
  });
}

TEST_CASE("a plan that spills gives way, and none as large is built") {
  const Offer model = make_plans(test::cube(4096), strange_gpu(40));
  const double largest = share_of(model.plans.front());
  const double most = GENERATE(2, 4);
  Offer offer = model;
  std::map<std::string, std::vector<double>> built;  // by family
  step_down(offer, [&](const Plan& plan) {
    built[test::family_of(plan)].push_back(share_of(plan));
    return share_of(plan) > largest / most ? 500 : 0;
  });
  CHECK(share_of(offer.plans.front()) <= largest / most);
  for (const auto& [family, shares] : built)
    CHECK(std::ranges::adjacent_find(shares, std::less_equal{}) == shares.end());
  CHECK(is_refused(offer, model.plans.front().name, "spills 500 bytes"));
  CHECK(offer.plans.size() == model.plans.size());
  CHECK(offer.plans.back().name == model.plans.back().name);
}

TEST_CASE("if every plan spills the least bad serves") {
  Offer offer = make_plans(test::cube(4096), strange_gpu(40));
  std::vector<std::string> built;
  step_down(offer, [&](const Plan& plan) {
    built.push_back(plan.name);
    return built.size() == 2 ? 100 : 5000;
  });
  REQUIRE(built.size() > 2);
  CHECK(offer.plans.front().name == built[1]);
  CHECK(!is_refused(offer, built[1], ""));
  CHECK(test::family_of(offer.plans.back()) == "plain");
}

TEST_CASE("a plan that cannot run says nothing of the others' registers") {
  Offer offer = make_plans(test::cube(4096), strange_gpu(40));
  const std::size_t refusals = offer.refusals.size();
  std::vector<std::string> built;
  step_down(offer, [&](const Plan& plan) {
    built.push_back(plan.name);
    return built.size() == 1 ? std::nullopt : std::optional<Index>(0);
  });
  CHECK(built == std::vector{offer.plans[0].name, offer.plans[1].name});
  CHECK(offer.refusals.size() == refusals);
}

TEST_CASE("the entrants differ in their tiles, and the last place goes to a rival family") {
  const DeviceFacts device = strange_gpu(40);
  std::vector<Plan> plans = make_plans(test::cube(4096), device, "tiled").plans;
  plans.push_back(make_plans(test::cube(4096), device, "unstaged").plans.front());
  const auto [behind, last] = GENERATE(table<double, std::string>({{2, "unstaged"}, {9, "tiled"}}));
  plans.back().cost = behind * plans.front().cost;
  const std::vector<const Plan*> entrants = first_that_fit(
      plans, [](const Plan&) { return 0; }, 3);
  std::set<std::tuple<std::string, Index, double>> tiles;
  for (const Plan* plan : entrants) {
    const auto [family, tile_m, tile_n, share] = Build::of(*plan);
    tiles.emplace(family, tile_m * tile_n, share);
  }
  REQUIRE(tiles.size() == 3);
  CHECK(entrants.front() == plans.data());
  CHECK(test::family_of(*entrants.back()) == last);
}

TEST_CASE("only real GPUs outside NVIDIA's driver take feedback") {
  DeviceFacts simulator = strange_gpu(1);
  simulator.platform = "Oclgrind";
  CHECK(takes_feedback(strange_gpu(1)));
  for (const DeviceFacts& device : {simulator, test::h100(), test::t4(), test::pocl(8, 4, 1 << 19)})
    CHECK(!takes_feedback(device));
}

TEST_CASE("thousands of sizes share a few races, and small ones have none") {
  const DeviceFacts device = strange_gpu(40);
  std::set<Problem> classes;
  for (Index rest = 4; rest <= 40000; rest += 4)
    if (const auto its = size_class_of(test::product(rest, rest, 128), device))
      classes.insert(*its);
  CHECK(classes.size() > 3);
  CHECK(classes.size() < 12);
  CHECK(!size_class_of(test::cube(200), device));
  CHECK(!size_class_of(test::product(4096, 4096, 0), device));
}

TEST_CASE("a class is its own class, and its stand-ins keep its forms and fit the memory") {
  const DeviceFacts device = strange_gpu(40);
  const Problem problem =
      GENERATE(test::cube(1000), test::cube(300000, Type::c64), test::product(1, 14336, 4096),
               test::product(36, 40, 90000000), test::product(12, 12, 12, Type::i8, 5000000));
  const Problem size_class = size_class_of(problem, device).value();
  CHECK(size_class_of(size_class, device) == size_class);
  const auto [m, n, k] = std::tie(size_class.m, size_class.n, size_class.k);
  CHECK((m * k + k * n + m * n) * size_class.batch * size_of(problem.a.type) <= 128 << 20);
  const std::vector<Problem> stand_ins = stand_ins_for(size_class);
  CHECK(effort_of(stand_ins.front()) < 0x1p22);
  CHECK(stand_ins.back() == size_class);
  for (const Problem& stand_in : stand_ins) {
    CHECK(std::tie(stand_in.a.form, stand_in.b.form) == std::tie(problem.a.form, problem.b.form));
    CHECK(stand_in.n % 4 + stand_in.k % 4 == 0);
  }
}

/// A device on which a job's time follows its size, and so many run at once.
struct Stadium {
  DeviceFacts device = strange_gpu(40);
  double at_once = 1, multiply_adds_a_second = 1e12, latency = 1e-4;
  /// A factor on a plan's time, or nothing if it is broken.
  std::function<std::optional<double>(const Plan&)> handicap = [](const Plan&) { return 1; };
  Gauge gauge = [](const Plan&) { return 0; };

  double spent = 0;
  std::set<runtime::ProgramSource> programs;

  std::optional<double> seconds(const Plan& plan, const Problem& problem, int runs) {
    programs.insert(plan.program().source);
    const std::optional<double> factor = handicap(plan);
    if (!factor) return std::nullopt;
    const auto jobs = static_cast<double>(plan.product()->grid.groups[0]);
    const auto work = static_cast<double>(problem.m * problem.n * problem.k * problem.batch);
    const double run = *factor * work / multiply_adds_a_second * std::max(at_once / jobs, 1.0);
    spent += latency + runs * run;
    return latency + runs * run;
  }

  Ranking ranking(const Problem& size_class) {
    const Track track{gauge, std::bind_front(&Stadium::seconds, this)};
    return race({size_class, device}, device, track).ranking;
  }

  Entrant winner(const Problem& size_class) { return ranking(size_class).places.at(0).entrant; }
};

TEST_CASE_METHOD(Stadium, "a challenger must win clearly") {
  const Problem problem = test::cube(2048);
  const Plan first = test::best(problem, device);
  const auto [others, first_stays] =
      GENERATE(table<double, bool>({{1.5, true}, {1, true}, {0.97, true}, {0.85, false}}));
  handicap = [&, others = others](const Plan& plan) {
    return have_one_tile(plan, first) ? 1 : others;
  };
  CHECK((winner(problem).name == first.name) == first_stays);
}

TEST_CASE_METHOD(Stadium, "a lucky turn does not win a race") {
  const Problem problem = test::cube(2048);
  const Plan first = test::best(problem, device);
  bool is_lucky = true;
  handicap = [&](const Plan& plan) {
    return !have_one_tile(plan, first) && std::exchange(is_lucky, false) ? 0.5 : 1;
  };
  CHECK(winner(problem).name == first.name);
  CHECK(!is_lucky);
}

TEST_CASE_METHOD(Stadium, "a race takes few builds and little time on any device") {
  multiply_adds_a_second = GENERATE(2e9, 5e10, 2e13);
  latency = GENERATE(1e-5, 1e-3);
  const Problem problem =
      GENERATE(test::cube(16384), test::product(64, 64, 65536), test::product(1, 14336, 4096));
  winner(size_class_of(problem, device).value());
  CHECK(spent < 0.2);
  CHECK(programs.size() >= 3);
  CHECK(programs.size() <= 5);
}

TEST_CASE_METHOD(Stadium, "a race corrects a wrong count of multiprocessors") {
  const Problem problem = test::product(128, 128, 16384);
  multiply_adds_a_second = 2e13;
  SECTION("too few") {
    device.compute_units = 1;
    at_once = 256;
    const Entrant split = winner(problem);
    CHECK(split.jobs >= 256);

    // Each member gets a split of its own.
    CHECK(Entrant::of(*split.plan_for(test::product(100, 100, 9000), device), problem).jobs > 64);
    CHECK(!splits_k(*split.plan_for(test::cube(8192), device)));
    CHECK(!splits_k(*split.plan_for(test::product(128, 128, 60), device)));
    CHECK(split.bare_plan_for(problem, device)->scratch.empty());
  }
  SECTION("too many") {
    device.compute_units = 500;
    REQUIRE(splits_k(test::best(problem, device)));
    handicap = [](const Plan& plan) { return splits_k(plan) ? 3 : 1; };
    CHECK(winner(problem).jobs == 0);
  }
}

TEST_CASE_METHOD(Stadium, "plans that spill or break do not win, however fast") {
  const Problem problem = test::cube(2048);
  const double largest = share_of(test::best(problem, device));
  gauge = [&](const Plan& plan) { return share_of(plan) >= largest ? 500 : 0; };
  handicap = [&](const Plan& plan) {
    return share_of(plan) < largest / 2 ? std::nullopt : std::optional(largest / share_of(plan));
  };
  CHECK(share_of(*winner(problem).plan_for(problem, device)) == largest / 2);
}

TEST_CASE_METHOD(Stadium, "a member that the winner's tiles would overhang gets a runner-up") {
  device.compute_units = 1;
  const Problem problem = test::cube(384), member = test::product(260, 260, 384);
  REQUIRE(size_class_of(member, device) == size_class_of(problem, device));
  const Plan first = test::best(problem, device);
  const auto [others, first_serves] = GENERATE(table<double, bool>({{1.02, false}, {3, true}}));
  handicap = [&, others = others](const Plan& plan) {
    return plan.name == first.name ? 1 : others;
  };
  const Ranking result = ranking(problem);
  CHECK(result.best_for(problem, device)->name == first.name);
  CHECK((result.best_for(member, device)->name == first.name) == first_serves);
}

TEST_CASE_METHOD(Stadium, "matrix units must clearly beat the best portable plan") {
  device = test::recorded_device(GENERATE("radeon_rx_7900_xtx", "instinct_mi300x", "arc_a770"));
  const Problem problem = test::cube(2048, Type::i8);
  const std::string first = Field(problem, device).portable.front().name;
  using Factor = std::optional<double>;
  const auto [units, they_win] = GENERATE(
      table<Factor, bool>({{0.25, true}, {0.49, false}, {0.75, false}, {Factor(), false}}));
  handicap = [&, units = units](const Plan& plan) -> Factor {
    if (test::reliance_of(plan) == Reliance::matrix_units) return units;
    return plan.name == first ? 1 : 0.5;
  };
  const std::vector<Ranking::Place> places = ranking(problem).places;
  const auto is_on_units = [&](const Ranking::Place& place) {
    return test::reliance_of(*place.entrant.plan_for(problem, device)) == Reliance::matrix_units;
  };
  CHECK(is_on_units(places.at(0)) == they_win);
  CHECK(std::ranges::count_if(places, is_on_units) == (they_win ? 1 : 0));
}

TEST_CASE_METHOD(Stadium, "matrix units can win for quantised weights, with or without groups") {
  device = test::recorded_device("arc_a770");
  Problem problem = test::layer(2048, Type::bf16, Type::q4_k, GENERATE(0, 8));
  problem.epilogue.residual = true;
  const Problem size_class = size_class_of(problem, device).value();
  for (const Problem& stand_in : stand_ins_for(size_class)) {
    CHECK(stand_in.k % 256 == 0);
    CHECK((stand_in.groups > 0) == (problem.groups > 0));
  }
  handicap = [](const Plan& plan) {
    return test::reliance_of(plan) == Reliance::matrix_units ? 0.25 : 1;
  };
  const Plan plan = winner(size_class).plan_for(problem, device).value();
  CHECK(test::reliance_of(plan) == Reliance::matrix_units);
  CHECK(decodes_first(plan));
}

TEST_CASE("without a race, matrix units serve only if tuning vouches for them") {
  const Offer model = make_plans(test::cube(2048, Type::i8), test::recorded_device("arc_a770"));
  REQUIRE(test::reliance_of(model.plans.front()) == Reliance::matrix_units);
  Offer barred = model, tuned = model;
  bar_matrix_units(barred, false);
  CHECK(std::ranges::count(barred.plans, Reliance::matrix_units, test::reliance_of) == 0);
  CHECK(test::family_of(barred.plans.front()) == "tiled");
  CHECK(is_refused(barred, "matrix", "won a race"));
  bar_matrix_units(tuned, true);
  CHECK(tuned.plans.front().name == model.plans.front().name);
  CHECK(std::ranges::count(tuned.plans, Reliance::matrix_units, test::reliance_of) == 1);
}

TEST_CASE("a race is another if its plans are") {
  const auto identity = [](const Problem& problem, Index units) {
    return Field(problem, strange_gpu(units)).identity();
  };
  const Problem problem = test::product(256, 256, 4096);
  Problem with_relu = problem;
  with_relu.epilogue.activation = Activation::relu;
  CHECK(identity(problem, 40) == identity(problem, 40));
  CHECK(std::set{identity(problem, 40), identity(problem, 4), identity(with_relu, 40)}.size() == 3);
}

TEST_CASE("a ranking's text is read back, and a stale one gives no plan") {
  const std::string text = "tiled:split_k=4 256 1000\nskinny 0 2500\n";
  CHECK(Ranking::parse(text).text() == text);
  for (const char* stale : {"", "tiled", "tiled x 1", "gone:tile_m=4 0 1", "tiled:gone=1 0 1",
                            "tiled:tile_m=3 0 1", "tiled:= 0 1"})
    CHECK(Ranking::parse(stale).best_for(test::cube(512), strange_gpu(4)) == nullptr);
}

}  // namespace
}  // namespace clgemm::engine
