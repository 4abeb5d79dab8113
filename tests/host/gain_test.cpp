#include "host/gain.hpp"

#include "host/arguments.hpp"
#include "support/catch.hpp"

using namespace clgemm;
using namespace clgemm::host;

namespace {

Call call_of(Routine routine, int m, int n, int k, Type type = Type::f64) {
  const Array any{nullptr, std::max({m, n, k, 1})};
  return to_call({.routine = routine,
                  .type = type,
                  .m = m,
                  .n = n,
                  .k = k,
                  .alpha = 1,
                  .a = any,
                  .b = any,
                  .beta = 1,
                  .c = any})
      .value();
}

}  // namespace

TEST_CASE("the threshold counts multiply-adds, and 0 sends all") {
  CHECK(is_worth_sending(call_of(Routine::gemm, 100, 5, 2), {.threshold = 10}));
  CHECK(!is_worth_sending(call_of(Routine::gemm, 111, 3, 3), {.threshold = 10}));
  CHECK(is_worth_sending(call_of(Routine::gemm, 0, 0, 0), {.threshold = 0}));
  CHECK(!is_worth_sending(call_of(Routine::gemm, INT32_MAX, 9, 9), {.threshold = INT64_MAX}));

  CHECK(call_of(Routine::symm, 4, 3, 0).multiply_adds() == 4 * 3 * 4);
  CHECK(call_of(Routine::syrk, 0, 4, 3).multiply_adds() == 10 * 3);
  CHECK(call_of(Routine::syr2k, 0, 4, 3).multiply_adds() == 10 * 6);
  CHECK(call_of(Routine::trsm, 4, 3, 0).multiply_adds() == 10 * 3);
}

TEST_CASE("without a threshold, a call goes to the device if it outlasts its transfers") {
  const Settings many{.cores = 16}, one{.cores = 1};
  CHECK(is_worth_sending(call_of(Routine::gemm, 2048, 2048, 2048), many));
  CHECK(!is_worth_sending(call_of(Routine::gemm, 64, 64, 64), one));
  CHECK(!is_worth_sending(call_of(Routine::gemm, 50000, 4, 50000), one));
  // An update of LU pays where each rank has few cores.
  CHECK(is_worth_sending(call_of(Routine::gemm, 9000, 9000, 128), one));
  CHECK(!is_worth_sending(call_of(Routine::gemm, 9000, 9000, 128), many));
}
