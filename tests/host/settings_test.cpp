#include "host/settings.hpp"

#include "support/catch.hpp"
#include "support/temporary.hpp"

using namespace clgemm;
using host::Settings;
using test::TemporaryVariable;

TEST_CASE("Slurm's list of tasks is read at this node's place") {
  const auto [list, node, ranks] = GENERATE(table<std::string, std::string, Index>({
      {"1,8", "0", 1},
      {"1,8", "1", 8},
      {"2(x3),1", "2", 2},
      {"2(x3),1", "3", 1},
      {"3,4(x2),5(x1000000000000),6", "1000000000003", 6},
      {"4(x2)", "", 4},
      {"4(x2)", "2", 1},
      {"(x,", "1", 1},
  }));
  const TemporaryVariable rank("SLURM_LOCALID", "0"), place("SLURM_NODEID", node);
  const TemporaryVariable tasks(GENERATE("SLURM_STEP_TASKS_PER_NODE", "SLURM_TASKS_PER_NODE"),
                                list);
  CAPTURE(list, node);
  CHECK(Settings::from_environment().local_ranks == ranks);
}

TEST_CASE("a step of Slurm counts its own tasks, not the job's") {
  const TemporaryVariable rank("SLURM_LOCALID", "1"), step("SLURM_STEP_TASKS_PER_NODE", "2"),
      job("SLURM_TASKS_PER_NODE", "8");
  CHECK(Settings::from_environment().local_ranks == 2);
}

TEST_CASE("MVAPICH's ranks are read under its old names and its new ones") {
  const auto [rank, ranks] = GENERATE(table<const char*, const char*>({
      {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"},
      {"MVP_COMM_WORLD_LOCAL_RANK", "MVP_COMM_WORLD_LOCAL_SIZE"},
      {"MVP_COMM_WORLD_LOCAL_RANK", "MPISPAWN_LOCAL_NPROCS"},
  }));
  const TemporaryVariable job("SLURM_LOCALID", "0"), own(rank, "3"), total(ranks, "4");
  const Settings found = Settings::from_environment();
  CHECK(found.local_rank == 3);
  CHECK(found.local_ranks == 4);
}
