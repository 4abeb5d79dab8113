#include "platform/processor.hpp"

namespace clgemm::platform {

std::set<std::string, std::less<>> instruction_sets() {
  std::set<std::string, std::less<>> sets;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) sets.insert("avx2");
  if (__builtin_cpu_supports("avx512bw")) sets.insert("avx512bw");
  if (__builtin_cpu_supports("avxvnni")) sets.insert("avx_vnni");
  if (__builtin_cpu_supports("avx512vnni")) sets.insert("avx512_vnni");
  if (__builtin_cpu_supports("avx512bf16")) sets.insert("avx512_bf16");
  if (__builtin_cpu_supports("amx-int8")) sets.insert("amx_int8");
  if (__builtin_cpu_supports("amx-bf16")) sets.insert("amx_bf16");
#endif
  return sets;
}

}  // namespace clgemm::platform
