// What clgemm-cli calls right, wrong and undecided.
#include "cli/checker.hpp"

namespace clgemm::test {
namespace {

TEST_CASE_METHOD(Checker, "a long k does not hide missing terms") {
  constexpr Index k = 1'000'003;
  a = random_matrix(Type::f32, Layout::dense(4, k));
  b = random_matrix(Type::f32, Layout::dense(k, 5));
  HostMatrix short_a = a;
  short_a.layout.cols -= 16384;
  const Json cause = report_on(multiply(short_a, b, Type::f32), 1)["causes"].at(0);
  CHECK(cause["id"] == "short-sum");
  CHECK_CONTAINS(cause["evidence"].get<std::string>(), "first 983619 of");
}

TEST_CASE_METHOD(Checker, "a long k does not hide a C of zeros") {
  constexpr Index k = 2'000'000;
  a = random_matrix(Type::f32, Layout::dense(2, k));
  b = random_matrix(Type::f32, Layout::dense(k, 2));
  CHECK(report_on(multiply(a, b, Type::f32), 0)["check"]["verdict"] == "right");
  CHECK(report_on(HostMatrix(Type::f32, Layout::dense(2, 2)), 1)["causes"].at(0)["id"] ==
        "unwritten");
}

TEST_CASE_METHOD(Checker, "check and run say so when they cannot tell") {
  a = b = HostMatrix(Type::f32, Layout::dense(3, 3));
  a.generate([](Index, Index, Index col) { return std::array{1e8, 1.0, -1e8}.at(col); });
  b.fill(1);
  const Json found = report_on(multiply(a, b, Type::f32), 4, "--map map.png");
  CHECK(found["check"]["verdict"] == "undecided");
  CHECK(found["check"]["right"] == false);
  CHECK(found["check"]["wrong"] == 0);
  CHECK(found["causes"].at(0)["id"] == "unexplained");
  CHECK(found["map"]["lines"].at(0)["cells"] == "???");
  CHECK_CONTAINS(check("a.npy b.npy c.npy").out, "UNDECIDED: cannot tell");

  CHECK(cli("run a.npy b.npy --plan plain --repeat 1 -o ours.npy").status == 4);
  CHECK(read("ours.npy").layout.rows == 3);
  report_on(b, 0);
}

TEST_CASE_METHOD(Checker, "an empty product is checked without memory for its rows or entries") {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  SKIP_TEST("a sanitizer needs terabytes of addresses");
#endif
  static constexpr Index many = 200'000'000;
  const auto [batch, m, n, k] = GENERATE(table<Index, Index, Index, Index>(
      {{1, many, 0, 0}, {1, 0, many, 0}, {1, 0, 0, many}, {many, 1, 0, 0}}));
  save("a.npy", HostMatrix(Type::f32, Layout::dense(m, k, Order::row_major, batch)));
  save("b.npy", HostMatrix(Type::f32, Layout::dense(k, n)));
  save("c.npy", HostMatrix(Type::f32, Layout::dense(m, n, Order::row_major, batch)));
  const Json checked = json("check a.npy b.npy c.npy --map map.png", "ulimit -v 500000;");
  CHECK(checked["check"]["rows"] == batch * m);
}

}  // namespace
}  // namespace clgemm::test
