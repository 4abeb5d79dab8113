// What the host's processor can execute.
#pragma once

#include <cstdint>
#include <set>
#include <string>

namespace clgemm::platform {

/// The extensions that the processor has and whose registers the system saves, as Linux names them.
/// "avx2" includes FMA and F16C, and "avx512bw" AVX-512's F, DQ and VL.
std::set<std::string, std::less<>> instruction_sets();

/// A digest of its model and of every feature that it reports.
std::uint64_t processor_digest();

/// Asks the system, once, to let all threads use AMX's registers, without which the first
/// instruction ends the process. Leave cannot be given back, and from then on the system refuses
/// signal stacks that are too small for those registers.
bool obtain_amx();

}  // namespace clgemm::platform
