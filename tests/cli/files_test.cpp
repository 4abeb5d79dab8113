// What the files of one product tell of each other.
#include "cli/checker.hpp"

#include <cstring>

namespace clgemm::test {
namespace {

/// A .npy file of the matrix's own bytes, under another type's name.
std::string as_npy(const std::string& descr, const HostMatrix& matrix) {
  const std::string header =
      formatted("{{'descr': '{}', 'fortran_order': False, 'shape': ({}, {}), }}\n", descr,
                matrix.layout.rows, matrix.layout.cols);
  const std::string length{1, 0, static_cast<char>(header.size()), 0};
  return "\x93NUMPY" + length + header +
         std::string(reinterpret_cast<const char*>(matrix.bytes.data()), matrix.bytes.size());
}

/// As PyTorch prints it.
std::string as_tensor(const HostMatrix& matrix, std::string_view dtype) {
  std::string text = "tensor([";
  for (Index row = 0; row < matrix.layout.rows; ++row) {
    text += '[';
    for (Index col = 0; col < matrix.layout.cols; ++col)
      text += formatted("{:.4f}, ", matrix.at(0, row, col).real());
    text += "],\n";
  }
  return text + formatted("], dtype=torch.{})\n", dtype);
}

TEST_CASE_METHOD(Checker, "the other files' shapes choose between a table's readings") {
  write_file(folder / "header.csv", "0,1,2\n4,9,2\n");
  write_file(folder / "b.csv", "0,0.5\n1,1.5\n2,2.5\n");
  write_file(folder / "c.csv", "20.5\n");
  const Json files = report("header.csv b.csv c.csv", 0)["files"];
  CHECK_CONTAINS(files["a"]["notes"].dump(), "--header-a yes");
  CHECK_CONTAINS(files["b"]["notes"].dump(), "--index-b yes");
  write_file(folder / "c.csv", "5.0,6.5\n13.0,20.5\n");
  report("header.csv b.csv c.csv", 0);
}

TEST_CASE_METHOD(Checker, "where the shapes leave two readings the refusal's flags choose") {
  write_file(folder / "a.csv", "0,1\n4,9\n");
  write_file(folder / "b.csv", "1,0\n0,1\n");
  const std::string error = report("a.csv b.csv a.csv", 2)["error"];
  CHECK_CONTAINS(error, "a.csv, line 1");
  CHECK_CONTAINS(error, "1 x 2 with --header-a yes, or 2 x 2 with --header-a no");
  CHECK(report("a.csv b.csv a.csv --header-a yes", 0)["product"]["m"] == 1);
  CHECK(report("a.csv b.csv a.csv --header-a no", 0)["product"]["m"] == 2);
  CHECK(report("a.csv b.csv a.csv -m 1", 0)["product"]["m"] == 1);
}

TEST_CASE_METHOD(Checker, "a printed dtype says the arithmetic") {
  for (const auto& [type, dtype] :
       {std::pair(Type::f16, "float16"), std::pair(Type::bf16, "bfloat16")}) {
    choose(type);
    c = as(type, multiply(a, b, Type::f32));
    write_file(folder / "a.txt", as_tensor(a, dtype));
    write_file(folder / "b.txt", as_tensor(b, dtype));
    write_file(folder / "c.txt", as_tensor(c, dtype));
    CHECK(report("a.txt b.txt c.txt", 0)["product"]["type"] == std::string(name_of(type)));
    write_file(folder / "c.txt", as_tensor(spoilt(c, 0.25), dtype));
    CHECK(report("a.txt b.txt c.txt", 1)["check"]["wrong"] == 1);
  }
}

TEST_CASE_METHOD(Checker, "a print that names f16 has rounded its values, however few it moved") {
  write_file(folder / "a.txt", "tensor([[0.5000, 0.2500]], dtype=torch.float16)\n");
  write_file(folder / "b.txt",
             "tensor([[1.0000, 2.0000], [0.5000, 0.0413]], dtype=torch.float16)\n");
  HostMatrix result(Type::f32, Layout::dense(1, 2));
  result.set(0, 0, 0, 0.625);
  result.set(0, 0, 1, 1 + 0.25 * 0.04132080078125);
  save("c.npy", result);
  report("a.txt b.txt c.npy", 0);
}

TEST_CASE_METHOD(Checker, "two-byte integers and voids hold the bits of the type that is named") {
  for (const Type type : {Type::f16, Type::bf16})
    for (const char* descr : {"<u2", "<i2", "|V2"}) {
      const std::string line = formatted("a.npy b.npy c.npy --type {}", name_of(type));
      choose(type);
      c = as(type, multiply(a, b, Type::f32));
      write_file(folder / "a.npy", as_npy(descr, a));
      write_file(folder / "b.npy", as_npy(descr, b));
      write_file(folder / "c.npy", as_npy(descr, c));
      report(line, 0);
      report("a.npy b.npy c.npy", type == Type::bf16 && descr[1] == 'V' ? 0 : 2);
      write_file(folder / "c.npy", as_npy(descr, spoilt(c, 0.25)));
      CHECK(report(line, 1)["check"]["wrong"] == 1);
    }
}

TEST_CASE_METHOD(Checker, "two-byte integers that are numbers are not taken for bits") {
  const auto save_integers = [&](const std::array<std::uint16_t, 2>& values) {
    HostMatrix row(Type::f16, Layout::dense(1, 2));
    std::memcpy(row.bytes.data(), values.data(), sizeof values);
    write_file(folder / "a.npy", as_npy("<u2", row));
  };
  write_file(folder / "b.txt", "5\n1\n");
  write_file(folder / "c.txt", "22\n");
  save_integers({3, 7});
  report("a.npy b.txt c.txt --type bf16", 0);
  save_integers({3, 30000});
  CHECK_CONTAINS(report("a.npy b.txt c.txt --type bf16", 2)["error"].dump(), "numbers or the bits");
}

}  // namespace
}  // namespace clgemm::test
