#include "helpers.hpp"
#include "support/catch.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <locale>
#include <random>

namespace clgemm::test {
namespace {

namespace fs = std::filesystem;
using matrix_io::check_writable;
using matrix_io::read_matrix;
using matrix_io::write_matrix;

/// Random bits reach every exponent, and so the numbers that need all of their digits.
HostMatrix random_matrix(Type type, const Layout& layout, std::mt19937& random) {
  HostMatrix matrix(type, layout);
  for (std::byte& byte : matrix.bytes) byte = static_cast<std::byte>(random());
  return matrix;
}

bool identical(Scalar a, Scalar b) {
  const auto same = [](double x, double y) {
    return std::isnan(x) ? std::isnan(y) : x == y && std::signbit(x) == std::signbit(y);
  };
  return same(a.real(), b.real()) && same(a.imag(), b.imag());
}

void check_round_trip(const HostView& view, const std::string& name, Type type_read) {
  const TemporaryFolder folder;
  write_matrix(folder / name, view);
  const HostMatrix back = read_matrix(folder / name).matrix;
  CHECK(back.type == type_read);
  CHECK(back.layout.rows == view.layout.rows);
  CHECK(back.layout.cols == view.layout.cols);
  CHECK(back.layout.batch == view.layout.batch);
  CHECK(std::ranges::equal(values_of(back.view()), values_of(view), identical));
}

HostMatrix one_by_one(double value) {
  HostMatrix matrix(Type::f64, Layout::dense(1, 1));
  matrix.fill(value);
  return matrix;
}

TEST_CASE("any view of any type comes back exactly from either format") {
  std::mt19937 random(2);
  const auto below = [&](int limit) { return static_cast<Index>(random() % limit); };
  for (const Type type : all_types)
    for (int trial = 0; trial < 40; ++trial) {
      INFO(name_of(type) << " trial " << trial);
      Layout layout{below(6), below(6), below(19) - 9, below(19) - 9, 100, 1, below(50)};
      if (trial % 2 == 1) layout.batch = below(4);
      const HostMatrix matrix = random_matrix(type, layout, random);
      const HostView view =
          is_complex(type) && below(2) == 1 ? matrix.view().conjugated() : matrix.view();
      check_round_trip(view, "c.npy", type == Type::bf16 ? Type::f32 : type);
      if (layout.batch == 1)
        check_round_trip(view, "c.MTX", is_complex(type) ? Type::c64 : Type::f64);
    }
}

TEST_CASE("a file larger than the read buffer comes back exactly") {
  std::mt19937 random(3);
  const HostMatrix matrix = random_matrix(Type::c64, Layout::dense(131, 127), random);
  check_round_trip(matrix.view(), "c.npy", Type::c64);
  check_round_trip(matrix.view(), "c.mtx", Type::c64);
}

TEST_CASE("a decimal-comma locale changes no file") {
  struct German : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };
  const TemporaryFolder folder;
  const std::locale before = std::locale::global({std::locale::classic(), new German});
  write_matrix(folder / "c.mtx", one_by_one(1024.5).view());
  const HostMatrix back = read_matrix(folder / "c.mtx").matrix;
  std::locale::global(before);
  CHECK(read_file(folder / "c.mtx") == "%%MatrixMarket matrix array real general\n1 1\n1024.5\n");
  CHECK(back.at(0, 0, 0) == 1024.5);
}

TEST_CASE("a pipe is read and its length is checked") {
  const auto through_pipe = [](const std::string& bytes) {
    int ends[2];
    REQUIRE(pipe(ends) == 0);
    REQUIRE(write(ends[1], bytes.data(), bytes.size()) == std::ssize(bytes));
    close(ends[1]);
    std::string error = file_error_of([&] {
      const HostMatrix matrix = read_matrix("/dev/fd/" + std::to_string(ends[0])).matrix;
      CHECK(values_of(matrix.view()) == Values{7});
    });
    close(ends[0]);
    return error;
  };
  const TemporaryFolder folder;
  write_matrix(folder / "c.npy", one_by_one(7).view());
  const std::string bytes = read_file(folder / "c.npy");
  CHECK(through_pipe(bytes) == "no error");
  CHECK_CONTAINS(through_pipe(bytes.substr(0, bytes.size() - 1)), "truncated");
  CHECK_CONTAINS(through_pipe(bytes + "x"), "too long");
}

TEST_CASE("what is not a matrix file is refused with its name and what it is") {
  const TemporaryFolder folder;
  CHECK_CONTAINS(file_error_of([&] { read_matrix(folder / "a.npy"); }), "a.npy: No such file");
  CHECK_CONTAINS(file_error_of([&] { read_matrix(folder.path()); }), "is a folder");
  CHECK_CONTAINS(refusal_of(""), "input: the file is empty");
  CHECK_CONTAINS(refusal_of("\x1f\x8b\x08"), "gzip");
  CHECK_CONTAINS(refusal_of("PK\x03\x04"), ".npz");
  CHECK_CONTAINS(refusal_of("\x01\x02"), "raw dump");
  CHECK_CONTAINS(refusal_of("<html>\n"), "unknown format");
}

TEST_CASE("an impossible output is refused alike by the check and the write") {
  const TemporaryFolder folder;
  fs::create_directory(folder / "folder.npy");
  REQUIRE(mkfifo((folder / "pipe.npy").c_str(), 0600) == 0);
  fs::create_symlink("pipe.npy", folder / "link.npy");
  fs::create_symlink("circle.npy", folder / "circle.npy");

  const HostMatrix batch(Type::f32, Layout::dense(1, 1, Order::row_major, 2));
  const std::pair<const char*, const char*> cases[] = {
      {"c.txt", "must end in .npy"},          {"c.mtx", "not a batch of 2"},
      {"absent/c.npy", "there is no folder"}, {"folder.npy", "it is a folder"},
      {"pipe.npy", "not a regular file"},     {"link.npy", "not a regular file"},
      {"circle.npy", "symbolic links"}};
  for (const auto& bad : cases) {
    const fs::path path = folder / bad.first;
    const std::string message = file_error_of([&] { write_matrix(path, batch.view()); });
    INFO(message);
    CHECK(contains(message, path.string()));
    CHECK(contains(message, bad.second));
    CHECK(file_error_of([&] { check_writable(path, 2); }) == message);
  }
  CHECK(fs::is_fifo(folder / "link.npy"));
  CHECK(std::distance(fs::directory_iterator(folder.path()), {}) == 4);
}

TEST_CASE("checking an output leaves nothing behind") {
  const TemporaryFolder folder;
  check_writable(folder / "c.npy", 3);
  CHECK(fs::is_empty(folder.path()));
}

TEST_CASE("a write follows a symbolic link whether or not its target exists") {
  const TemporaryFolder folder;
  fs::create_symlink("target", folder / "link.npy");
  for (const double value : {1, 2}) {
    write_matrix(folder / "link.npy", one_by_one(value).view());
    CHECK(fs::is_symlink(folder / "link.npy"));
    CHECK(read_matrix(folder / "target").matrix.at(0, 0, 0) == value);
  }
}

}  // namespace
}  // namespace clgemm::test
