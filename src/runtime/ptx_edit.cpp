#include "runtime/ptx_edit.hpp"

#include <string_view>

namespace clgemm::runtime {
namespace {

constexpr std::size_t nowhere = std::string::npos;

void change_target(std::string& ptx) {
  constexpr std::string_view directive = "\n.target ";
  const std::size_t line = ptx.find(directive);
  if (line == nowhere) throw EditFailure("the program's binary is not PTX: it has no .target");
  const std::size_t start = line + directive.size();
  const std::string target = ptx.substr(start, ptx.find_first_of(", \t\r\n", start) - start);
  if (target != "sm_90" && target != "sm_90a")
    throw EditFailure("the PTX is for " + target + ", not sm_90");
  ptx.replace(start, target.size(), "sm_90a");
}

void reveal(std::string& ptx) {
  constexpr std::string_view mark = "//@ ";
  std::size_t at = ptx.find(mark);
  if (at == nowhere)
    throw EditFailure("the compiler has dropped the comments that hide instructions");
  for (; at != nowhere; at = ptx.find(mark, at)) ptx.replace(at, mark.size(), mark.size(), ' ');
}

void claim_compute_units(std::string& ptx) {
  for (std::size_t entry = ptx.find(".entry "); entry != nowhere;
       entry = ptx.find(".entry ", entry + 1)) {
    const std::size_t body = ptx.find('{', entry);
    if (ptx.find("setmaxnreg", entry) >= ptx.find(".entry ", entry + 1)) continue;
    if (ptx.find(".reqntid", entry) >= body)
      throw EditFailure("the PTX does not fix the kernel's work-group size with .reqntid");
    if (ptx.find(".minnctapersm", entry) > body) ptx.insert(body, ".minnctapersm 1\n");
  }
}

}  // namespace

std::string retarget_to_sm_90a(std::string ptx) {
  change_target(ptx);
  reveal(ptx);
  claim_compute_units(ptx);
  return ptx;
}

}  // namespace clgemm::runtime
