#include "host/settings.hpp"

#include "core/text.hpp"
#include "platform/threads.hpp"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstdlib>

namespace clgemm::host {
namespace {

constexpr std::uint64_t least_memory = 4 << 10;

struct Launcher {
  const char* rank;
  std::array<const char*, 2> ranks;  ///< The first that is set counts.
  const char* node = nullptr;        ///< If `ranks` lists all nodes: this one's place there.
};
/// Slurm comes last, since mpirun may run inside one of its jobs.
constexpr Launcher launchers[] = {
    {"OMPI_COMM_WORLD_LOCAL_RANK", {"OMPI_COMM_WORLD_LOCAL_SIZE"}},
    {"MVP_COMM_WORLD_LOCAL_RANK", {"MVP_COMM_WORLD_LOCAL_SIZE", "MPISPAWN_LOCAL_NPROCS"}},
    {"MV2_COMM_WORLD_LOCAL_RANK", {"MV2_COMM_WORLD_LOCAL_SIZE", "MPISPAWN_LOCAL_NPROCS"}},
    {"MPI_LOCALRANKID", {"MPI_LOCALNRANKS"}},
    {"PALS_LOCAL_RANKID", {"PALS_LOCAL_SIZE"}},
    {"SLURM_LOCALID", {"SLURM_STEP_TASKS_PER_NODE", "SLURM_TASKS_PER_NODE"}, "SLURM_NODEID"}};

std::string_view value_of(const char* variable) {
  const char* value = variable == nullptr ? nullptr : std::getenv(variable);
  return value == nullptr ? "" : value;
}

/// Takes a whole number from the front of `text`.
std::optional<Index> take_number(std::string_view& text) {
  Index value = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (failure != std::errc{} || value < 0) return std::nullopt;
  text.remove_prefix(end - text.data());
  return value;
}

bool take(std::string_view& text, std::string_view start) {
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

std::optional<Index> parse_count(std::string_view text) {
  const std::optional<Index> count = take_number(text);
  return text.empty() ? count : std::nullopt;
}

std::optional<Index> parse_memory(std::string_view text) {
  const std::uint64_t bytes = parse_size(text).value_or(0);
  return bytes < least_memory || bytes > INT64_MAX ? std::nullopt : std::optional<Index>(bytes);
}

/// Slurm writes "2(x3),1" for three nodes with two tasks each, and a fourth with one.
std::optional<Index> ranks_on(Index node, std::string_view list) {
  do {
    const std::optional<Index> ranks = take_number(list);
    const Index nodes = take(list, "(x") ? take_number(list).value_or(1) : 1;
    if (node < nodes) return ranks;
    node -= nodes;
    take(list, ")");
  } while (take(list, ","));
  return std::nullopt;
}

/// The value is shown as far as it is plain text.
void complain(const char* name, std::string_view value, const char* rule) {
  const auto end = std::ranges::find_if(value, [](char byte) { return byte < ' ' || byte > '~'; });
  std::fprintf(stderr, "clgemm: %s is \"%.*s%s\", but must be %s; it is ignored\n", name,
               static_cast<int>(end - value.begin()), value.data(), end == value.end() ? "" : "...",
               rule);
}

std::optional<Index> read(const char* name, const auto& parse, const char* rule) {
  const std::string_view text = value_of(name);
  const std::optional<Index> value = parse(text);
  if (!value && !text.empty()) complain(name, text, rule);
  return value;
}

void read_log(Settings& found) {
  const std::string_view whole = value_of("CLGEMM_LOG");
  for (std::string_view rest = whole; !rest.empty();) {
    const std::string_view word(rest.data(), std::min(rest.find_first_of(", \t"), rest.size()));
    found.log_calls = found.log_calls || word == "calls";
    found.log_news = found.log_news || word == "calls" || word == "builds";
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
  }
  if (!found.log_news && !whole.empty()) complain("CLGEMM_LOG", whole, "calls, builds or both");
}

void read_ranks(Settings& found) {
  for (const Launcher& launcher : launchers) {
    const std::optional<Index> rank = parse_count(value_of(launcher.rank));
    if (!rank) continue;
    const Index node = parse_count(value_of(launcher.node)).value_or(0);
    std::optional<Index> ranks;
    for (const char* variable : launcher.ranks) {
      if (!ranks) ranks = ranks_on(node, value_of(variable));
    }
    found.local_rank = *rank;
    found.local_ranks = std::max<Index>(ranks.value_or(1), 1);
    return;
  }
}

int cores_for_one_of(Index ranks) {
  const auto [online, allowed] = platform::count_cores();
  return static_cast<int>(std::max<Index>(std::min<Index>(allowed, online / ranks), 1));
}

}  // namespace

Settings Settings::from_environment() {
  Settings found{
      .threshold = read("CLGEMM_BLAS_THRESHOLD", parse_count, "a whole number from 0"),
      .memory = read("CLGEMM_BLAS_MEMORY", parse_memory, "a size from 4K, such as 512M or 8G")};
  read_log(found);
  read_ranks(found);
  found.cores = cores_for_one_of(found.local_ranks);
  return found;
}

const Settings& settings() {
  static constinit platform::Once once;
  static constinit Settings kept;
  once.call([] { kept = Settings::from_environment(); });
  return kept;
}

}  // namespace clgemm::host
