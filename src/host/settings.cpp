#include "host/settings.hpp"

#include "core/environment.hpp"
#include "core/text.hpp"

#include <sched.h>

#include <algorithm>
#include <charconv>
#include <mutex>
#include <thread>

namespace clgemm::host {
namespace {

constexpr std::uint64_t least_memory = 4 << 10;

struct Launcher {
  const char *rank, *ranks;
};
/// Slurm comes last, since mpirun may run inside one of its jobs.
constexpr Launcher launchers[] = {{"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
                                  {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"},
                                  {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
                                  {"PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE"},
                                  {"SLURM_LOCALID", "SLURM_STEP_TASKS_PER_NODE"}};

/// Takes a whole number from the front of `text`.
std::optional<Index> take_number(std::string& text) {
  Index value = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (failure != std::errc{} || value < 0) return std::nullopt;
  text.erase(0, end - text.data());
  return value;
}

std::optional<Index> parse_count(std::string text) {
  const std::optional<Index> count = take_number(text);
  return text.empty() ? count : std::nullopt;
}

std::optional<Index> parse_memory(const std::string& text) {
  const std::uint64_t bytes = parse_size(text).value_or(0);
  return bytes < least_memory || bytes > INT64_MAX ? std::nullopt : std::optional<Index>(bytes);
}

std::optional<Index> read(const char* name, const auto& parse, const char* rule) {
  const std::string text = environment(name);
  const std::optional<Index> value = parse(text);
  if (!value && !text.empty())
    print_line(formatted("clgemm: {} is \"{}\", but must be {}; it is ignored", name, text, rule));
  return value;
}

int cores_for_one_of(Index ranks) {
  const Index all = std::thread::hardware_concurrency();
  cpu_set_t allowed;
  const Index own = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : all;
  return static_cast<int>(std::max<Index>(std::min(own, all / ranks), 1));
}

}  // namespace

Settings Settings::from_environment() {
  Settings found{
      .threshold = read("CLGEMM_BLAS_THRESHOLD", parse_count, "a whole number from 0"),
      .memory = read("CLGEMM_BLAS_MEMORY", parse_memory, "a size from 4K, such as 512M or 8G"),
      .log_calls = is_logged("calls")};
  for (const Launcher& launcher : launchers) {
    const std::optional<Index> rank = parse_count(environment(launcher.rank));
    if (!rank) continue;
    std::string ranks = environment(launcher.ranks);  // Slurm writes "4(x2),3".
    found.local_rank = *rank;
    found.local_ranks = std::max<Index>(take_number(ranks).value_or(1), 1);
    break;
  }
  found.cores = cores_for_one_of(found.local_ranks);
  return found;
}

const Settings& settings() {
  // Unlike the guard of a static variable, this recovers from a fork in another thread.
  static constinit std::once_flag once;
  static constinit Settings kept;
  std::call_once(once, [] { kept = Settings::from_environment(); });
  return kept;
}

}  // namespace clgemm::host
