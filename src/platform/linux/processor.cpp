#include "platform/processor.hpp"

#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <initializer_list>

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace clgemm::platform {
namespace {

/// FNV-1a, a word at a time.
std::uint64_t digest_of(std::initializer_list<std::uint64_t> words) {
  std::uint64_t digest = 0xcbf29ce484222325;
  for (const std::uint64_t word : words) digest = (digest ^ word) * 0x100000001b3;
  return digest;
}

#ifdef __x86_64__

bool has_bits(std::uint32_t word, std::initializer_list<int> bits) {
  for (const int bit : bits)
    if ((word >> bit & 1) == 0) return false;
  return true;
}

/// All 0, if the processor has no such leaf.
struct Leaf {
  explicit Leaf(unsigned leaf, unsigned subleaf = 0) {
    __get_cpuid_count(leaf, subleaf, &eax, &ebx, &ecx, &edx);
  }
  std::uint64_t digest() const { return digest_of({eax, ebx, ecx, edx}); }

  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
};

/// Read directly, since older compilers' built-ins do not know every set.
struct Cpuid {
  Cpuid() {
    if (has_bits(basic.ecx, {27})) __asm__("xgetbv" : "=a"(saved) : "c"(0) : "edx");
  }

  Leaf vendor{0}, basic{1}, newer{7}, newest{7, 1}, extended{0x80000001}, amx{0x1e, 1}, avx10{0x24};
  std::uint32_t saved = 0;  ///< XCR0: the kinds of registers that the system saves.
};

/// In a virtual machine each question is a trip to the hypervisor.
const Cpuid& cpuid() {
  static const Cpuid answers;
  return answers;
}

#endif

}  // namespace

#ifdef __x86_64__

std::set<std::string, std::less<>> instruction_sets() {
  const Cpuid& cpu = cpuid();
  const bool avx = has_bits(cpu.saved, {1, 2}) && has_bits(cpu.basic.ecx, {12, 28, 29});
  const bool avx512 =
      avx && has_bits(cpu.saved, {5, 6, 7}) && has_bits(cpu.newer.ebx, {16, 17, 31});
  const bool tiles = has_bits(cpu.saved, {17, 18}) && has_bits(cpu.newer.edx, {24});
  std::set<std::string, std::less<>> sets;
  if (avx && has_bits(cpu.newer.ebx, {5})) sets.insert("avx2");
  if (avx && has_bits(cpu.newest.eax, {4})) sets.insert("avx_vnni");
  if (avx512 && has_bits(cpu.newer.ebx, {30})) sets.insert("avx512bw");
  if (avx512 && has_bits(cpu.newer.ecx, {11})) sets.insert("avx512_vnni");
  if (avx512 && has_bits(cpu.newest.eax, {5})) sets.insert("avx512_bf16");
  if (tiles && has_bits(cpu.newer.edx, {25})) sets.insert("amx_int8");
  if (tiles && has_bits(cpu.newer.edx, {22})) sets.insert("amx_bf16");
  if (has_bits(cpu.newer.ecx, {22})) sets.insert("rdpid");
  return sets;
}

std::uint64_t processor_digest() {
  const Cpuid& cpu = cpuid();
  // The basic leaf's EBX tells the cores apart.
  return digest_of({cpu.vendor.digest(), cpu.basic.eax, cpu.basic.ecx, cpu.basic.edx,
                    cpu.newer.digest(), cpu.newest.digest(), cpu.extended.ecx, cpu.extended.edx,
                    cpu.amx.digest(), cpu.avx10.digest(), cpu.saved});
}

bool obtain_amx() {
  constexpr long request_permission = 0x1023, tile_data = 18;  // Headers before 5.16 lack them.
  static const bool granted = syscall(SYS_arch_prctl, request_permission, tile_data) == 0;
  return granted;
}

#else

std::set<std::string, std::less<>> instruction_sets() { return {}; }

std::uint64_t processor_digest() { return digest_of({getauxval(AT_HWCAP), getauxval(AT_HWCAP2)}); }

bool obtain_amx() { return false; }

#endif

}  // namespace clgemm::platform
