// The device's side of the scheduler, held to the host's.
#include "core/arithmetic.hpp"
#include "platform/process.hpp"
#include "problems.hpp"
#include "runtime/devices.hpp"
#include "support/catch.hpp"
#include "support/recorded_devices.hpp"

#include <cl_kernels.hpp>

#include <map>
#include <set>

namespace clgemm::engine {
namespace {

struct TakenJob {
  cl_long group, entry, row, col, first, depth, rows, cols;
};

/// Runs a kernel that only writes down the jobs that its work-groups take.
class JobLister {
 public:
  explicit JobLister(const Schedule& schedule) {
    runtime::ProgramSource source =
        arithmetic_source(Type::f32, Type::f32, runtime::probe(device_), 2);
    schedule.define_in(source);
    source.define("GROUPED", 0);
    source.define("SPLIT_K", 1);
    source.define("STREAM_K", 1);
    source.define("DEALER_COUNTERS", dealer_counters);
    source.include({cl_kernels::scheduler});
    if (schedule.assignment == Assignment::consecutive) source.include({cl_kernels::dealer});
    source.include({R"(
      __kernel void list(long m, long n, long k, const __global long* members, __global long* to,
                         __global uint* scratch, long counters) {
        Problem problem;
        problem.counters = counters;
        problem.m = m, problem.n = n, problem.k = k;
        for (int i = 0; i < (int)sizeof(Schedule) / 8; ++i) ((long*)&problem.schedule)[i] = members[i];
      #if ASSIGNMENT == ONE_EACH
        {
          const job_index index = get_group_id(0);
          const Job job = own_job(&problem);
      #else
        EACH_JOB (index, &problem) {
          const Job job = job_at(&problem, index);
      #endif
          __global long* own = to + 8 * index;
          own[0] = get_group_id(0), own[1] = job.entry, own[2] = job.row, own[3] = job.col;
          own[4] = job.first, own[5] += job.depth, own[6] = job.rows, own[7] = job.cols;
        }
      })"});
    program_ = cl::Program(context_, source.text());
    program_.build("-cl-std=CL1.2");
  }

  std::vector<TakenJob> jobs(const Schedule& schedule, const Problem& problem, Index groups,
                             bool has_counters = false) {
    std::vector<Index> members = schedule.as_argument(problem);
    std::vector<TakenJob> taken(schedule.jobs(problem));
    const cl::Buffer in(queue_, members.begin(), members.end(), true);
    const cl::Buffer out(queue_, taken.begin(), taken.end(), false);
    cl::KernelFunctor<cl_long, cl_long, cl_long, cl::Buffer, cl::Buffer, cl::Buffer, cl_long>(
        program_, "list")({queue_, cl::NDRange(groups), cl::NDRange(1)}, problem.m, problem.n,
                          problem.k, in, out, counters_, has_counters ? 0 : -1);
    cl::copy(queue_, out, taken.begin(), taken.end());
    return taken;
  }

 private:
  cl::Device device_ = runtime::find_device(platform::environment("CLGEMM_DEVICE"));
  cl::Context context_{device_};
  cl::CommandQueue queue_{context_, device_};
  cl::Program program_;
  std::vector<cl_uint> zeros_ = std::vector<cl_uint>(dealer_counters);
  cl::Buffer counters_{queue_, zeros_.begin(), zeros_.end(), false};
};

constexpr Schedule streamed{
    .tile_m = 16, .tile_n = 8, .assignment = Assignment::strided, .band = 3};

TEST_CASE("the jobs cover each tile's k once whatever the wave") {
  JobLister lister(streamed);
  DeviceFacts device = test::h100();
  device.compute_units = 11;
  for (int turn = 0; turn < 60; ++turn) {
    const Problem problem = test::product(1 + turn * 37 % 130, 1 + turn * 11 % 50,
                                          60 + turn * 97 % 2000, Type::bf16, 1 + turn % 3);
    Schedule schedule = streamed;
    schedule.split_k = 1 + turn % 4;
    schedule.stream_k = std::array{0, 1, 5, 11, 29}.at(turn % 5);
    INFO("turn " << turn);
    // The steps of k that each tile has had so far. Its spans come in order.
    std::map<std::array<Index, 3>, Index> reached;
    for (const TakenJob& job : lister.jobs(schedule, problem, schedule.groups(problem, device))) {
      REQUIRE((job.entry < problem.batch && job.row < problem.m && job.col < problem.n));
      Index& depth = reached[{job.entry, job.row, job.col}];
      REQUIRE(job.first == depth);
      depth += job.depth;
    }
    CHECK(std::ssize(reached) == schedule.tiles(problem));
    for (const auto& [tile, depth] : reached) CHECK(depth == problem.k);
  }
}

TEST_CASE("a CPU's threads take each job once, call after call") {
  if (runtime::probe(runtime::find_device(platform::environment("CLGEMM_DEVICE"))).kind !=
      DeviceKind::cpu)
    SKIP_TEST("the device is no CPU");
  const Schedule dealt{.tile_m = 2, .tile_n = 3, .assignment = Assignment::consecutive};
  JobLister lister(dealt);
  for (const bool has_counters : {false, true}) {
    for (const Index groups : {1, 2, 7, 127, 128, 4000}) {
      for (const Index batch : {1, 2, 33, 1001}) {
        INFO(groups << " groups, " << batch << " matrices");
        const std::vector<TakenJob> jobs =
            lister.jobs(dealt, test::product(5, 3, 9, Type::f32, batch), groups, has_counters);
        CHECK(std::ranges::count(jobs, 9, &TakenJob::depth) == 3 * batch);
      }
    }
  }
}

TEST_CASE("stream-k shares a partly filled last wave out among all work-groups") {
  JobLister lister(streamed);
  constexpr Index wave = 20, k = 6400;
  for (const auto& [left_over, split_k] : {std::pair{5, 4}, {8, 3}, {13, 2}, {15, 2}}) {
    const Problem problem = test::product(16 * (2 * wave + left_over), 8, k);
    Schedule schedule = streamed;
    schedule.split_k = split_k;
    schedule.stream_k = wave;
    std::map<Index, Index> steps;
    for (const TakenJob& job : lister.jobs(schedule, problem, wave)) steps[job.group] += job.depth;
    INFO(left_over << " tiles are left over");
    for (const auto& [group, own] : steps) CHECK(own <= 2 * k + k * (left_over + 1) / wave);
  }
}

TEST_CASE("the scheduler's inverses divide every job's number rightly") {
  for (const Index divisor : {1, 2, 3, 7, 641, 65535, 65537, (1 << 28) + 1, (1 << 29) - 1}) {
    const Schedule schedule{.band = 1};
    // The last two pairs are the tiles of a band, and the rows of the last one.
    const Index inverse = schedule.as_argument(test::product(1, divisor, 1)).end()[-3];
    const Index last = round_down(Index{1} << 29, divisor);
    for (const Index number : {Index{0}, divisor - 1, divisor, last - 1, last, Index{1} << 29})
      CHECK((number * (inverse & UINT32_MAX) >> (inverse >> 32)) == number / divisor);
  }
}

TEST_CASE("tiles with a grain share C evenly and are each taken once") {
  const Schedule even{.tile_m = 16, .tile_n = 8, .grain_m = 4, .grain_n = 2};
  const Problem problem = test::product(35, 20, 1, Type::f32, 50);
  using Tile = std::array<Index, 4>;
  std::map<Tile, std::multiset<Index>> entries, expected;
  for (const TakenJob& job : JobLister(even).jobs(even, problem, even.jobs(problem)))
    entries[{job.row, job.rows, job.col, job.cols}].insert(job.entry);
  for (const auto& [row, rows] : {std::pair{0, 12}, {12, 12}, {24, 11}})
    for (const auto& [col, cols] : {std::pair{0, 8}, {8, 6}, {14, 6}})
      for (Index entry = 0; entry < 50; ++entry) expected[{row, rows, col, cols}].insert(entry);
  CHECK(entries == expected);
}

}  // namespace
}  // namespace clgemm::engine
