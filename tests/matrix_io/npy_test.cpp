#include "helpers.hpp"
#include "support/catch.hpp"

#include <cstring>

namespace clgemm::test {
namespace {

using namespace std::string_literals;

std::string with_header(const std::string& dictionary, char version = 1) {
  std::string length(version == 1 ? 2 : 4, '\0');
  length[0] = static_cast<char>(dictionary.size());
  return "\x93NUMPY"s + version + '\0' + length + dictionary;
}

std::string npy(const std::string& descr, const std::string& shape, const std::string& data,
                const std::string& fortran_order = "False") {
  return with_header("{'descr': '" + descr + "', 'fortran_order': " + fortran_order +
                     ", 'shape': " + shape + ", }\n") +
         data;
}

TEST_CASE("npy versions 1 to 3 are read with keys in any order and spacing") {
  const std::string dictionary = R"({"shape":(1L,2L),"fortran_order":False,"descr":"|u1"})";
  for (const char version : {'\1', '\2', '\3'})
    CHECK(values_in(with_header(dictionary, version) + "\7\5") == Values{7, 5});
}

TEST_CASE("a 1-D npy array is a row") {
  const TemporaryFolder folder;
  test::write_file(folder / "v.npy", npy("|u1", "(3,)", "\7\5\1"));
  const HostMatrix row = matrix_io::read_matrix(folder / "v.npy").matrix;
  CHECK(row.layout == Layout::dense(1, 3));
  CHECK(row.at(0, 0, 1) == 5.0);
}

TEST_CASE("vectors and single numbers keep their rank through an npy file") {
  const TemporaryFolder folder;
  const auto rank_after = [&](Index rows, const matrix_io::Axes& axes) {
    HostMatrix matrix(Type::f32, Layout::dense(rows, 1));
    matrix.fill(7);
    matrix_io::write_matrix(folder / "c.npy", matrix.view(), axes);
    const matrix_io::MatrixFile file = matrix_io::read_matrix(folder / "c.npy");
    CHECK(values_of(file.matrix.view()) == Values(rows, 7));
    return file.rank;
  };
  CHECK(rank_after(1, {false, false, false}) == 0);
  CHECK(rank_after(3, {false, false, false}) == 1);
  CHECK(rank_after(3, {}) == 2);
  CHECK(rank_after(3, {true, true, true}) == 3);
}

TEST_CASE("longdouble is rounded to f64 and untyped pairs of bytes are bf16") {
  const auto file_of = [](char kind, long double first, long double second) {
    const std::array parts{first, second};
    std::string data(sizeof parts, '\0');
    std::memcpy(data.data(), parts.data(), sizeof parts);
    return npy("="s + kind + std::to_string(kind == 'c' ? sizeof parts : sizeof first),
               kind == 'c' ? "()" : "(2,)", data);
  };
  CHECK(values_in(file_of('f', 0.1L, -2)) == Values{0.1, -2});
  CHECK(values_in(file_of('c', 0.1L, -2)) == Values{Scalar(0.1, -2)});
  CHECK_CONTAINS(refusal_of(file_of('f', 1e400L, 0)), "beyond the range of f64");
  CHECK(values_in(npy("<V2", "(1,)", "\x20\xc0")) == Values{-2.5});
}

TEST_CASE("a raw dump is read with or without its last padding and refused with a hint") {
  const TemporaryFolder folder;
  const auto read = [&](const std::string& bytes, const Layout& layout) {
    write_file(folder / "a.bin", bytes);
    const matrix_io::ReadOptions options{.raw = matrix_io::RawOptions{Type::i8, layout}};
    return values_of(matrix_io::read_matrix(folder / "a.bin", options).matrix.view());
  };
  const auto refusal = [&](Index bytes, const Layout& layout) {
    return file_error_of([&] { read(std::string(bytes, '\1'), layout); });
  };
  const Layout padded{2, 2, 1, 3, 1};
  CHECK(read("-\1\2-\3\4", padded) == Values{1, 3, 2, 4});
  CHECK(read("-\1\2-\3\4-", padded) == Values{1, 3, 2, 4});
  CHECK(read("", Layout::dense(0, 3)).empty());
  CHECK_CONTAINS(refusal(8, padded), "holds 8 bytes, but col-major i8, 2 x 2");
  CHECK_CONTAINS(refusal(5, padded), "takes 6 to 7");
  CHECK_CONTAINS(refusal(12, Layout::dense(2, 3)), "f16 or bf16 would fit; a batch of 2 would fit");
  CHECK_CONTAINS(refusal(6, Layout::dense(2, 3, Order::row_major, 5)), "a stride of 0");
  CHECK_CONTAINS(refusal(6, Layout::dense(1 << 25, 1 << 25)), "holds 6 bytes");
}

TEST_CASE("a raw dump is written in its matrix's type and order without padding") {
  HostMatrix matrix(Type::bf16, {2, 2, 1, 3, 1});
  matrix.set(0, 1, 0, -2.5);
  const TemporaryFolder folder;
  matrix_io::write_matrix(folder / "c.raw", matrix.view());
  CHECK(read_file(folder / "c.raw") == "\0\0\x20\xc0\0\0\0\0"s);
}

TEST_CASE("each npy type is read in either byte order") {
  struct Sample {
    std::string code;
    std::string big_endian;
    Type type;
    Scalar value;
  };
  const std::string zeros(6, '\0');
  const Sample samples[] = {
      {"f2", "\xc1\0"s, Type::f16, -2.5},
      {"f4", "\xc0\x20\0\0"s, Type::f32, -2.5},
      {"f8", "\xc0\x04" + zeros, Type::f64, -2.5},
      {"c8", "\xc0\x20\0\0\x3f\x80\0\0"s, Type::c32, {-2.5, 1}},
      {"c16", "\xc0\x04" + zeros + "\x3f\xf0" + zeros, Type::c64, {-2.5, 1}},
      {"i1", "\xfe", Type::i8, -2},
      {"i2", "\xff\xfe", Type::f64, -2},
      {"i4", "\xff\xff\xff\xfe", Type::i32, -2},
      {"i8", "\x80\0"s + zeros, Type::f64, -0x1p63},
      {"u1", "\xfe", Type::f64, 254},
      {"u2", "\xff\xfe", Type::f64, 65534},
      {"u4", "\xff\xff\xff\xfe", Type::f64, 0x1p32 - 2},
      {"u8", "\x80\0"s + zeros, Type::f64, 0x1p63},
      {"b1", "\2", Type::f64, 1},
  };
  for (const Sample& sample : samples) {
    INFO(sample.code);
    const std::string reversed(sample.big_endian.rbegin(), sample.big_endian.rend());
    const std::size_t half = is_complex(sample.type) ? reversed.size() / 2 : 0;
    const std::string little_endian = reversed.substr(half) + reversed.substr(0, half);
    for (const std::string& file : {npy(">" + sample.code, "(1, 1)", sample.big_endian),
                                    npy("<" + sample.code, "(1, 1)", little_endian)}) {
      CHECK(matrix_in(file).type == sample.type);
      CHECK(values_in(file) == Values{sample.value});
    }
  }
}

TEST_CASE("an npy file keeps its order") {
  const std::string data = "\1\2\3\4\5\6";
  CHECK(matrix_in(npy("|u1", "(2, 3)", data)).layout == Layout::dense(2, 3));
  const HostMatrix fortran = matrix_in(npy("|u1", "(2, 3)", data, "True"));
  CHECK(fortran.layout == Layout::dense(2, 3, Order::col_major));
  CHECK(values_of(fortran.view()) == Values{1, 3, 5, 2, 4, 6});
}

TEST_CASE("a 3-D npy file is a batch of dense matrices in either order") {
  const std::string data = "\1\2\3\4\5\6\7\10\11\12\13\14";
  const HostMatrix c = matrix_in(npy("|u1", "(2, 3, 2)", data));
  CHECK(c.layout == Layout::dense(3, 2, Order::row_major, 2));
  CHECK(values_of(c.view()) == Values{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12});
  const HostMatrix fortran = matrix_in(npy("|u1", "(2, 3, 2)", data, "True"));
  CHECK(fortran.layout == Layout::dense(3, 2, Order::col_major, 2));
  CHECK(values_of(fortran.view()) == Values{1, 7, 3, 9, 5, 11, 2, 8, 4, 10, 6, 12});
}

TEST_CASE("a bad npy file is refused with the cause") {
  const std::pair<std::string, std::string> cases[] = {
      {"\x93NUMPY\1", "ends inside the .npy header"},
      {with_header("{}", 4), "version 4.0"},
      {"\x93NUMPY\2\0\xff\xff\xff\xff"s, "4294967295 bytes long"},
      {with_header("{'descr': '<f4', 'shape': (1, 1)}"), "lacks 'fortran_order'"},
      {with_header("{'order': 1}"), "unknown key 'order'"},
      {with_header("{'descr': '<f4"), "expected a string"},
      {with_header("{'descr': [('x', '<f4')]}"), "named fields"},
      {npy("|O", "(1, 1)", ""), "type '|O' is not supported"},
      {npy("<f4", "(1, 1)", "", "0"), "expected True or False"},
      {npy("<f4", "(-1, 1)", ""), "expected an extent"},
      {npy("<f4", "()", ""), "shape () of '<f4' needs 4 bytes"},
      {npy("<f4", "(1, 1, 1, 1)", ""), "is 4-D"},
      {npy("<f4", "(2, 3)", "12345"), "truncated: shape (2, 3) of '<f4' needs 24 bytes"},
      {npy("<f4", "(1, 1)", "12345"), "too long"},
      {npy("<f4", "(100000000, 100000000)", ""), "truncated"},
      {npy("<f4", "(4294967296, 4294967296)", ""), "too large"},
      {npy("<f4", "(0, 4294967296, 4294967296)", ""), "too large"},
      {npy(">i8", "(1, 1)", "\0\x20\0\0\0\0\0\1"s), "the integer 9007199254740993"},
      {npy("<u8", "(1, 1)", std::string(8, '\xff')), "the integer 18446744073709551615"},
  };
  for (const auto& bad : cases) CHECK_CONTAINS(refusal_of(bad.first), bad.second);
}

TEST_CASE("a written npy file has the bytes that NumPy writes") {
  HostMatrix matrix(Type::bf16, Layout::dense(2, 2, Order::col_major));
  matrix.set(0, 1, 0, -2.5);
  const TemporaryFolder folder;
  matrix_io::write_matrix(folder / "c.npy", matrix.view());

  std::string dictionary = "{'descr': '<f4', 'fortran_order': True, 'shape': (2, 2), }";
  dictionary.resize(117, ' ');
  CHECK(read_file(folder / "c.npy") ==
        with_header(dictionary + '\n') + "\0\0\0\0\0\0\x20\xc0\0\0\0\0\0\0\0\0"s);
}

TEST_CASE("integers are written as integers in either format") {
  const TemporaryFolder folder;
  for (const auto& [type, descr] : {std::pair(Type::i8, "'|i1'"), std::pair(Type::i32, "'<i4'")}) {
    HostMatrix matrix(type, Layout::dense(1, 1));
    matrix.fill(type == Type::i8 ? -128 : -2e9);
    for (const char* name : {"c.npy", "c.mtx"})
      matrix_io::write_matrix(folder / name, matrix.view());
    CHECK_CONTAINS(read_file(folder / "c.npy"), descr);
    CHECK(read_file(folder / "c.mtx") == "%%MatrixMarket matrix array integer general\n1 1\n"s +
                                             (type == Type::i8 ? "-128\n" : "-2000000000\n"));
  }
}

}  // namespace
}  // namespace clgemm::test
