// The words and numbers that users put in variables and flags.
#include "core/log.hpp"
#include "core/text.hpp"
#include "support/catch.hpp"
#include "support/temporary.hpp"

namespace clgemm {
namespace {

TEST_CASE("a size is a whole number, with or without K, M or G") {
  CHECK(parse_size("0") == 0U);
  CHECK(parse_size("010") == 10U);
  CHECK(parse_size("3K") == 3072U);
  CHECK(parse_size("64M") == 64U << 20);
  CHECK(parse_size("8G") == std::uint64_t{8} << 30);
  CHECK(parse_size("18446744073709551615") == UINT64_MAX);
  for (const char* wrong : {"", "K", "-1", "1.5M", "1 K", "1KB", "17179869184G"}) {
    INFO(wrong);
    CHECK(!parse_size(wrong));
  }
}

TEST_CASE("the topics of the log may have spaces between them") {
  const test::TemporaryVariable both("CLGEMM_LOG", "builds, calls");
  CHECK(is_logged("builds"));
  CHECK(is_logged("calls"));
  const test::TemporaryVariable one("CLGEMM_LOG", "builds,");
  CHECK(!is_logged("calls"));
}

}  // namespace
}  // namespace clgemm
