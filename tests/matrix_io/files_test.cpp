#include "fuzz_target.hpp"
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

void check_round_trip(const HostView& view, const std::string& name, Type type_read,
                      const matrix_io::ReadOptions& options = {}) {
  INFO(name);
  const TemporaryFolder folder;
  write_matrix(folder / name, view);
  const HostMatrix back = read_matrix(folder / name, options).matrix;
  CHECK(back.type == type_read);
  CHECK(back.layout.rows == view.layout.rows);
  CHECK(back.layout.cols == view.layout.cols);
  CHECK(back.layout.batch == view.layout.batch);
  CHECK(std::ranges::equal(values_of(back.view()), values_of(view), identical));
}

void check_raw_round_trip(const HostView& view, Order order) {
  const Layout& shape = view.layout;
  HostMatrix dense(view.type, Layout::dense(shape.rows, shape.cols, order, shape.batch));
  dense.generate([&](Index entry, Index row, Index col) { return view.at(entry, row, col); });
  check_round_trip(dense.view(), "c.bin", view.type, {.raw = {{view.type, dense.layout}}});
}

constexpr const char* tables[] = {"c.csv", "c.tsv", "c.txt"};

HostMatrix one_by_one(double value) {
  HostMatrix matrix(Type::f64, Layout::dense(1, 1));
  matrix.fill(value);
  return matrix;
}

TEST_CASE("any view of any type comes back exactly from every format") {
  std::mt19937 random(2);
  const auto below = [&](int limit) { return static_cast<Index>(random() % limit); };
  for (const Type type : plain_types)
    for (int trial = 0; trial < 40; ++trial) {
      INFO(name_of(type) << " trial " << trial);
      Layout layout{below(6), below(6), below(19) - 9, below(19) - 9, 100, 1, below(50)};
      if (trial % 2 == 1) layout.batch = below(4);
      const HostMatrix matrix = random_matrix(type, layout, random);
      const HostView view =
          is_complex(type) && below(2) == 1 ? matrix.view().conjugated() : matrix.view();
      check_round_trip(view, "c.npy", type == Type::bf16 ? Type::f32 : type);
      check_raw_round_trip(view, trial % 4 < 2 ? Order::row_major : Order::col_major);
      if (layout.batch != 1) continue;
      const Type widest = is_complex(type) ? Type::c64 : Type::f64;
      check_round_trip(view, "c.MTX", widest);
      for (const char* name : tables)
        check_round_trip(view, name, layout.empty() ? Type::f64 : widest);
    }
}

TEST_CASE("no values make a written table look as if it had a header, an index or decimal commas") {
  constexpr double telling[] = {0, 0, 1, 1, 2, 3, 234, 0.5, 1.234, -0.0, 1e5, NAN, INFINITY};
  std::mt19937 random(4);
  for (int trial = 0; trial < 400; ++trial) {
    INFO("trial " << trial);
    const Type type = trial % 5 == 0 ? Type::i32 : Type::f64;
    HostMatrix matrix(type, Layout::dense(1 + trial % 4, 1 + trial / 4 % 3));
    const auto counts = random() % 4;
    matrix.generate([&](Index, Index row, Index col) {
      if (counts % 2 == 1 && row == 0) return static_cast<double>(col);
      if (counts / 2 == 1 && col == 0) return static_cast<double>(row);
      return telling[random() % std::size(telling)];
    });
    check_round_trip(matrix.view(), tables[random() % 3], Type::f64);
  }
  HostMatrix years(Type::i32, Layout::dense(2, 2));
  years.generate([](Index, Index row, Index col) {
    return row == 0 ? 2010 + 5.0 * static_cast<double>(col) : 7.0;
  });
  check_round_trip(years.view(), "c.csv", Type::f64);
  check_round_trip(years.view().transposed(), "c.csv", Type::f64);
}

TEST_CASE("a file larger than the read buffer comes back exactly") {
  std::mt19937 random(3);
  for (const Layout& layout : {Layout::dense(131, 127), Layout::dense(1, 20000)}) {
    const HostMatrix matrix = random_matrix(Type::c64, layout, random);
    for (const char* name : {"c.npy", "c.mtx", "c.csv", "c.txt"})
      check_round_trip(matrix.view(), name, Type::c64);
  }
}

TEST_CASE("a damaged file is read or refused, and nothing worse") {
  std::mt19937 random(5);
  std::vector<std::string> samples = {
      "Title\n,0,1\n0,1.5,\n1,\"2\",(1+2j)\n# end\n",
      "sep=;\r\n\"\";\"V1\"\r\n\"1\";1.234,5\r\n;\r\n",
      "     [,1] [,2]\n[1,] 2*1.0\n     [,3]\n[1,] ( 1.0, 2.0)\n",
      "x =\n 1e3 *\n Columns 1 and 2:\n 1.50-2.25\n Column 3:\n 1 + 2i\n",
      "# name: x\n# type: int8 matrix\n# ndims: 2\n 1 2\n 3\n 4\n",
      "array([[[1., 2.],\n [3., 4.]]], dtype=float32)\n",
      "%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 1 1.5\n2 1 3\n",
      in_utf16("\xff\xfe", "1\t2\n3\t4\n")};
  const TemporaryFolder folder;
  write_matrix(folder / "c.npy", random_matrix(Type::f32, Layout::dense(2, 3), random).view());
  samples.push_back(read_file(folder / "c.npy"));

  int readable = 0;
  constexpr int trials = 5000;
  for (int trial = 0; trial < trials; ++trial) {
    std::string bytes = samples[trial % samples.size()];
    const std::string& donor = samples[random() % samples.size()];
    for (int edit = 0; edit <= trial % 3; ++edit) {
      const std::size_t place = random() % (bytes.size() + 1);
      const std::size_t removed = random() % 4;
      const std::size_t source = random() % donor.size();
      bytes.replace(place, removed, donor.substr(source, random() % 4));
    }
    if (is_readable(bytes)) ++readable;
  }
  CHECK(readable > trials / 10);
  CHECK(readable < trials * 9 / 10);
}

TEST_CASE("the content tells the format, unless the name or an option says raw") {
  using matrix_io::FileFormat;
  const TemporaryFolder folder;
  const auto format_of = [&](const char* name, std::string_view content,
                             std::optional<FileFormat> format = {}) {
    write_file(folder / name, content);
    return matrix_io::MatrixSource(folder / name, format).format();
  };
  const std::string market = "%%MatrixMarket matrix array real general\n1 1\n7\n";
  CHECK(format_of("a.npy", "1 2\n") == FileFormat::table);
  CHECK(format_of("a.csv", market) == FileFormat::market);
  CHECK(values_in(in_utf16("\xff\xfe", market)) == Values{7});
  CHECK_CONTAINS(file_error_of([&] { format_of("a.mtx", "1 1 1\n1 1 5\n"); }), "--format table");
  CHECK_CONTAINS(file_error_of([&] { format_of("a.npy", "\x01\x02"); }), "--format raw");
  CHECK(format_of("a.BIN", "1 2\n") == FileFormat::raw);
  CHECK(format_of("a.raw", "\x1f\x8b\x08\x3f") == FileFormat::raw);
  CHECK(format_of("a", "PK\x03\x04", FileFormat::raw) == FileFormat::raw);
  CHECK(format_of("a", "\xcd\xcc\xcc\x3d\xcd\xcc\x4c\x3e") == FileFormat::raw);
  CHECK(format_of("a", std::string("\0\x3c\0\x40\0\x42\0\x44", 8)) == FileFormat::raw);
  CHECK(format_of("a", std::string("\xff\xfe\x80\x3f\0\0\x80\x3f", 8)) == FileFormat::raw);

  write_file(folder / "a.bin", in_utf16("\xff\xfe", "1\n"));
  const matrix_io::ReadOptions raw{.raw = {{Type::i8, Layout::dense(1, 6)}}};
  CHECK(values_of(read_matrix(folder / "a.bin", raw).matrix.view()) ==
        Values{-1, -2, 49, 0, 10, 0});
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
  CHECK_CONTAINS(refusal_of("<html>\n"), "found only text");
}

TEST_CASE("an impossible output is refused alike by the check and the write") {
  const TemporaryFolder folder;
  fs::create_directory(folder / "folder.npy");
  REQUIRE(mkfifo((folder / "pipe.npy").c_str(), 0600) == 0);
  fs::create_symlink("pipe.npy", folder / "link.npy");
  fs::create_symlink("circle.npy", folder / "circle.npy");

  const HostMatrix batch(Type::f32, Layout::dense(1, 1, Order::row_major, 2));
  const std::pair<const char*, const char*> cases[] = {
      {"c.xls", "must end in .npy"},          {"c.mtx", "not a batch of 2"},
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
