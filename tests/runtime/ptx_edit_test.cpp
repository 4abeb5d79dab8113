#include "runtime/ptx_edit.hpp"

#include "support/catch.hpp"

namespace clgemm::runtime {
namespace {

constexpr std::string_view sample = R"(// A header that mentions sm_90
.version 9.0
.target sm_90, texmode_independent
.entry pack(.param .u64 from)
.reqntid 256, 1, 1
{ ret; }
.entry gemm(.param .u64 a)
.reqntid 384, 1, 1
{
  // an ordinary comment
  //@ setmaxnreg.inc.sync.aligned.u32 232;
  { .reg .pred keep;
//@ wgmma.fence.sync.aligned;
  }
}
)";

std::string replaced(std::string_view from, std::string_view to,
                     std::string text = std::string(sample)) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

std::string failure_of(const std::string& binary) {
  try {
    retarget_to_sm_90a(binary);
  } catch (const EditFailure& failure) {
    return failure.what();
  }
  return "none";
}

TEST_CASE(
    "the PTX edit changes the target and the hidden lines and one kernel's bounds and nothing "
    "else") {
  std::string expected = replaced(".target sm_90,", ".target sm_90a,");
  expected = replaced("//@ ", "    ", expected);
  expected = replaced("384, 1, 1\n", "384, 1, 1\n.minnctapersm 1\n", expected);
  CHECK(retarget_to_sm_90a(std::string(sample)) == expected);
}

TEST_CASE("the PTX edit does not repeat what a driver already writes") {
  const std::string ahead = replaced("384, 1, 1\n", "384, 1, 1\n.minnctapersm 1\n",
                                     replaced(".target sm_90,", ".target sm_90a,"));
  CHECK(retarget_to_sm_90a(ahead) == retarget_to_sm_90a(std::string(sample)));
}

TEST_CASE("the PTX edit says what is missing from a binary") {
  CHECK_CONTAINS(failure_of(""), "is not PTX");
  CHECK_CONTAINS(failure_of(std::string("\177ELF\0\0\1", 7)), "is not PTX");
  CHECK_CONTAINS(failure_of(replaced(".target sm_90", ".target sm_900")),
                 "is for sm_900, not sm_90");
  CHECK_CONTAINS(failure_of(replaced("//@ ", "// ")), "dropped the comments");
  CHECK_CONTAINS(failure_of(replaced(".reqntid 384", ".maxntid 384")), "with .reqntid");
}

}  // namespace
}  // namespace clgemm::runtime
