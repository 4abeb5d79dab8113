#include "runtime/instructions.hpp"

#include "core/text.hpp"
#include "platform/process.hpp"

#include <algorithm>
#include <charconv>
#include <sstream>
#include <vector>

namespace clgemm::runtime {
namespace {

struct InstructionSet {
  std::string_view name;
  std::string_view base;  ///< An earlier row's, which the kernels that use this set use too.
};

constexpr auto known_sets = std::to_array<InstructionSet>({{"avx2", ""},
                                                           {"avx_vnni", "avx2"},
                                                           {"avx512bw", "avx2"},
                                                           {"avx512_vnni", "avx512bw"},
                                                           {"avx512_bf16", "avx512bw"},
                                                           {"amx_int8", "avx512bw"},
                                                           {"amx_bf16", "avx512bw"},
                                                           {"rdpid", ""}});

/// The first LLVM that can assemble them all.
constexpr int least_llvm = 12;

/// From "OpenCL 3.0 PoCL 5.0 Linux, Release, LLVM 16.0.6, SLEEF"; or 0.
int llvm_version(std::string_view platform_version) {
  constexpr std::string_view mark = "LLVM ";
  const std::size_t at = platform_version.find(mark);
  int version = 0;
  if (at != std::string_view::npos)
    std::from_chars(platform_version.begin() + at + mark.size(), platform_version.end(), version);
  return version;
}

/// Intel's runtime and Mesa compile to a portable form first, which has no place for assembly. PoCL
/// ends its version with the driver and the target, as in "HSTR: cpu-x86_64-pc-linux-gnu-haswell".
/// Its remote and proxy drivers put their own after that of the device that they stand for.
bool assembles_for_host(const DeviceFacts& device) {
  if (device.platform != "Portable Computing Language" || device.kind != DeviceKind::cpu ||
      llvm_version(device.platform_version) < least_llvm)
    return false;
  const std::size_t at = device.version.rfind("HSTR: ");
  if (at == std::string::npos) return false;
  const std::string_view driver = std::string_view(device.version).substr(at + 6);
  return std::ranges::any_of(std::array{"cpu-x86_64", "pthread-x86_64", "basic-x86_64"},
                             [&](const char* own) { return driver.starts_with(own); });
}

/// PoCL compiles for a lesser processor if told to, or if its LLVM is older than the host. An
/// operand too wide for a target that is missing here only fails the build.
bool target_lacks(const DeviceFacts& device, std::string_view set) {
  const auto is_among = [&](std::initializer_list<std::string_view> targets) {
    return std::ranges::any_of(targets, [&](auto name) { return device.version.ends_with(name); });
  };
  if (set == "avx512bw") return is_among({"haswell", "skylake", "znver2", "znver3", "x86-64-v3"});
  return set == "avx2" && is_among({"generic", "x86-64", "x86-64-v2", "athlon64", "core2", "penryn",
                                    "sandybridge", "ivybridge", "bdver1"});
}

}  // namespace

InstructionSets withheld_instructions() {
  std::vector<std::string_view> names(known_sets.size());
  std::ranges::transform(known_sets, names.begin(), &InstructionSet::name);
  std::string list = platform::environment("CLGEMM_WITHHOLD_INSTRUCTIONS");
  std::ranges::replace(list, ',', ' ');
  std::istringstream words(list);
  InstructionSets withheld;
  for (std::string word; words >> word;) {
    if (word == "all") {
      for (const std::string_view name : names) withheld.emplace(name);
    } else if (std::ranges::count(names, word) > 0) {
      withheld.insert(word);
    } else {
      throw Error(Status::invalid_argument,
                  formatted("CLGEMM_WITHHOLD_INSTRUCTIONS has \"{}\", but takes only {} and all",
                            word, joined(names, ", ")));
    }
  }
  return withheld;
}

InstructionSets usable_instructions(const DeviceFacts& device, const InstructionSets& offers,
                                    const InstructionSets& withheld) {
  InstructionSets usable;
  if (!assembles_for_host(device)) return usable;
  for (const auto& [name, base] : known_sets) {
    if (offers.contains(name) && !withheld.contains(name) && !target_lacks(device, name) &&
        (base.empty() || usable.contains(base)))
      usable.emplace(name);
  }
  return usable;
}

}  // namespace clgemm::runtime
