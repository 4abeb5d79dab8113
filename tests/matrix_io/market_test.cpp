#include "helpers.hpp"
#include "support/catch.hpp"

#include <cmath>
#include <limits>

namespace clgemm::test {
namespace {

std::string market(const std::string& rest) { return "%%MatrixMarket matrix " + rest; }

double number(const std::string& word) {
  return values_in(market("array real general\n1 1\n" + word)).at(0).real();
}

TEST_CASE("a Matrix Market array is read column by column") {
  const HostMatrix matrix = matrix_in(market("array integer general\n2 3\n1\n2\n3\n4\n5\n-6\n"));
  CHECK(matrix.type == Type::f64);
  CHECK(matrix.layout == Layout::dense(2, 3, Order::col_major));
  CHECK(values_of(matrix.view()) == Values{1, 3, 5, 2, 4, -6});
}

TEST_CASE("vectors and the fields that SciPy adds are read") {
  CHECK(values_in("%%MatrixMarket vector array double general\n2\n1.5\n2\n") == Values{1.5, 2});
  CHECK(values_in("%%MatrixMarket vector coordinate complex general\n3 1\n2 4 5\n") ==
        Values{0, {4, 5}, 0});
  CHECK(values_in(market("array unsigned-integer general\n1 1\n7\n")) == Values{7});
}

TEST_CASE("a Matrix Market file tells how many digits its values have") {
  const TemporaryFolder folder;
  write_file(folder / "a.mtx", market("coordinate real general\n9 9 2\n1 1 0.125\n9 9 -3.000\n"));
  CHECK(std::abs(matrix_io::read_matrix(folder / "a.mtx").digits.absolute - 5e-4) < 1e-9);
}

TEST_CASE("duplicate coordinates are summed") {
  CHECK(values_in(market("coordinate real general\n2 2 3\n1 2 1.5\n2 1 7\n1 2 2\n")) ==
        Values{0, 3.5, 7, 0});
  CHECK(values_in(market("coordinate real symmetric\n2 2 2\n2 1 1\n2 1 2\n")) ==
        Values{0, 3, 3, 0});
}

TEST_CASE("each symmetry fills in the other triangle") {
  CHECK(values_in(market("array real symmetric\n2 2\n1\n2\n3")) == Values{1, 2, 2, 3});
  CHECK(values_in(market("array real skew-symmetric\n3 3\n1\n2\n3")) ==
        Values{0, -1, -2, 1, 0, -3, 2, 3, 0});
  CHECK(values_in(market("array complex hermitian\n2 2\n1 0\n2 3\n4 0")) ==
        Values{1, {2, -3}, {2, 3}, 4});
  CHECK(values_in(market("coordinate complex symmetric\n2 2 1\n2 1 2 3")) ==
        Values{0, {2, 3}, {2, 3}, 0});
  CHECK(values_in(market("coordinate pattern symmetric\n2 2 2\n1 1\n2 1")) == Values{1, 1, 1, 0});
  CHECK(values_in(market("coordinate real skew-symmetric\n2 2 1\n1 2 5")) == Values{0, 5, -5, 0});
}

TEST_CASE("comments and blanks and line endings change neither values nor line numbers") {
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    std::string text = "\xef\xbb\xbf";
    for (const char* line : {"", "%%matrixmarket MATRIX Array Real General ", "% note", " 2\t1 ",
                             "", "  3 % first", "%", "4"})
      text.append(line).append(end);
    CHECK(values_in(text) == Values{3, 4});
    CHECK_CONTAINS(refusal_of(text + "5"), "line 9: too many");
  }
}

TEST_CASE("numbers are read as C and Fortran print them") {
  CHECK(number("+.5") == 0.5);
  CHECK(number("-2.E+1") == -20);
  CHECK(number("1.5D+03") == 1500);
  CHECK(number("25d-2") == 0.25);
  CHECK(number("-0.15-100") == -0.15e-100);
  CHECK(number("5e-324") == std::numeric_limits<double>::denorm_min());
  const std::string column = "%%MatrixMarket matrix array real general\n2 1\n1e-400\n";
  CHECK(values_in(column + "1\n") == Values{0, 1});
  CHECK_CONTAINS(refusal_of(column + "0\n"), "too small for f64");
  CHECK(number("+Infinity") == std::numeric_limits<double>::infinity());
  CHECK(number("-inf") == -std::numeric_limits<double>::infinity());
  CHECK(std::isnan(number("NaN")));
  CHECK(std::signbit(number("-0")));
}

TEST_CASE("a bad Matrix Market file is refused with the line and the cause") {
  const std::string array = "array real general\n";
  const std::string sparse = "coordinate real general\n";
  const std::pair<std::string, std::string> cases[] = {
      {"array real\n", "input, line 1: expected general or symmetric"},
      {"array quaternion general\n", "found 'quaternion'"},
      {"array pattern general\n", "line 1: a pattern needs the coordinate format"},
      {array + "% nothing\n", "line 2: the file is truncated"},
      {array + "2 2 4\n", "line 2: expected 2 numbers"},
      {array + "2 -2\n", "line 2: the size -2 is negative"},
      {array + "2 2\n1.0\n2.0\n3.0\n", "line 5: too few entries: the file ends after 3 of 4"},
      {array + "1 1\n1\n2\n", "line 4: too many entries"},
      {array + "2 2\n1 2\n3 4\n", "line 3: expected 1 number"},
      {array + "1 1\n1,5\n", "line 3: '1,5' is not a number"},
      {array + "1 1\n+-1\n", "'+-1' is not a number"},
      {array + "1 1\n1-200\n", "'1-200' is not a number"},
      {array + "1 1\n1e999\n", "'1e999' is not a number"},
      {array + "1 1\n\x1b[m\n", "'\\x1b[m' is not a number"},
      {array + "1 1\n" + std::string(1 << 20, '1'), "line 3: the line does not end"},
      {array + "100000000 100000000\n1\n", "line 2: too few entries"},
      {array + "4294967296 4294967296\n", "line 2: the shape 4294967296 x 4294967296 is too large"},
      {sparse + "100000000 100000000 0\n", "bytes of memory; this machine has"},
      {sparse + "3 2 1\n4 1 1\n", "line 3: row 4 is out of the range 1 to 3"},
      {sparse + "3 2 1\n1 3 1\n", "line 3: column 3 is out of the range 1 to 2"},
      {sparse + "3 2 1\n0 1 1\n", "line 3: row 0 is out of the range"},
      {sparse + "3 2 1\n1 1 1 2\n", "line 3: expected 3 numbers"},
      {"array integer general\n1 1\n1.5\n", "'1.5' is not a 64-bit integer"},
      {"array integer general\n1 1\n-9007199254740993\n", "f64 cannot hold the integer"},
      {"array real symmetric\n2 3\n", "must be square"},
      {"array complex hermitian\n1 1\n1 1\n", "must be real"},
      {"coordinate real skew-symmetric\n1 1 1\n1 1 1\n", "must be zero"},
      {"coordinate real symmetric\n2 2 2\n2 1 5\n1 2 5\n", "line 4: entries lie on both sides"},
  };
  for (const auto& bad : cases) CHECK_CONTAINS(refusal_of(market(bad.first)), bad.second);
}

TEST_CASE("products of the SuiteSparse matrices have the sums and norms that SciPy gives") {
  const std::filesystem::path folder = CLGEMM_SHARED_DIR "/matrices";
  if (!std::filesystem::is_directory(folder)) SKIP_TEST("there is no " + folder.string());

  struct Product {
    const char* file;
    double sum;
    double norm;
  };
  for (const Product& expected : {Product{"west0067.mtx", 29.52512362, 21.25392522},
                                  {"lp_afiro.mtx", 69.946676, 50.06039506},
                                  {"olm1000.mtx", 129078284.4, 1.094262168e+10},
                                  {"karate.mtx", 1212, 59.16079783},
                                  {"LFAT5.mtx", 7.895731823e+13, 4.867248969e+14}}) {
    INFO(expected.file);
    const HostMatrix a = matrix_io::read_matrix(folder / expected.file).matrix;
    const HostView b = a.layout.rows == a.layout.cols ? a.view() : a.view().transposed();
    double sum = 0;
    double squares = 0;
    for (Index i = 0; i < a.layout.rows; ++i) {
      std::vector<double> row(b.layout.cols);
      for (Index p = 0; p < a.layout.cols; ++p)
        if (const double factor = a.at(0, i, p).real(); factor != 0)
          for (Index j = 0; j < b.layout.cols; ++j) row[j] += factor * b.at(0, p, j).real();
      for (const double element : row) {
        sum += element;
        squares += element * element;
      }
    }
    CHECK(std::abs(sum / expected.sum - 1) < 1e-9);
    CHECK(std::abs(std::sqrt(squares) / expected.norm - 1) < 1e-9);
  }
}

}  // namespace
}  // namespace clgemm::test
