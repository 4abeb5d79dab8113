// A file's values do not vanish or wrap under the verdict "right".
#include "cli/shell.hpp"

namespace clgemm::test {
namespace {

struct Values : Shell {
  void write(const char* name, Index cols, const std::vector<double>& values) const {
    HostMatrix matrix(Type::f64, Layout::dense(std::ssize(values) / cols, cols));
    matrix.generate([&](Index, Index row, Index col) { return values[row * cols + col]; });
    matrix_io::write_matrix(folder / name, matrix.view());
  }

  void fill(const char* name, Type type, Index rows, Index cols, double value) const {
    HostMatrix matrix(type, Layout::dense(rows, cols));
    matrix.fill(value);
    matrix_io::write_matrix(folder / name, matrix.view());
  }

  void check_refusal(const std::string& arguments, const std::string& cause) const {
    INFO(arguments);
    const Outcome outcome = cli(arguments);
    CHECK(outcome.status == 2);
    CHECK_CONTAINS(outcome.err, cause);
  }

  HostMatrix product(const std::string& arguments) const {
    json("run --plan plain --repeat 1 -o c.npy " + arguments);
    return read("c.npy");
  }
};

TEST_CASE_METHOD(Values,
                 "inputs that underflow their type are refused where the result needs them") {
  write("ones.npy", 2, {1, 1, 1, 1});
  write("zeros.npy", 2, {0, 0, 0, 0});
  write("unit.npy", 2, {1, 0, 0, 1});
  write("tiny.npy", 2, {1e-9, 2e-9, 3e-9, 4e-9});
  write("coarse.npy", 2, {1e-7, 2e-7, 3e-7, 4e-7});
  write("row.npy", 2, {1, 2, 1e-9, 1e-9});
  write("one.npy", 2, {1, 1e-9, 1, 1e-9});
  write("least.npy", 2, {1e-50, 1e-50, 1e-50, 1e-50});
  write("bias.npy", 2, {1e-9, 1e-9});
  const std::pair<std::string, std::string> cases[] = {
      {"run tiny.npy ones.npy --type f16", "tiny.npy: values of size 2e-09 underflow f16"},
      {"run ones.npy tiny.npy --type f16 --out-type f32", "tiny.npy: values of size"},
      {"run coarse.npy ones.npy --type f16 --out-type f32", "coarse.npy: values of size"},
      {"run row.npy ones.npy --type f16", "and row 1 of the result depends on them"},
      {"run one.npy unit.npy --type f16", "and column 1 of the result depends on them"},
      {"run least.npy ones.npy --type f32", "underflow f32"},
      {"run least.npy ones.npy --type bf16", "underflow bf16"},
      {"run least.npy ones.npy --type c32", "underflow c32"},
      {"run ones.npy ones.npy --type f32 --alpha 1e-50", "--alpha underflows f32"},
      {"run ones.npy zeros.npy --type f16 --bias bias.npy", "bias.npy: values of size"},
      {"run ones.npy ones.npy --type f16 --beta 1e9 --initial-c tiny.npy", "tiny.npy: values of"},
      {"check tiny.npy ones.npy zeros.npy --type f16", "tiny.npy: values of size"}};
  for (const auto& [arguments, cause] : cases) check_refusal(arguments, cause);

  CHECK(product("one.npy ones.npy --type f16").at(0, 0, 0) == 1.0);
  CHECK(product("ones.npy ones.npy --type f16 --bias bias.npy").at(0, 0, 0) == 2.0);
  CHECK(product("zeros.npy one.npy --type f16").at(0, 0, 0) == 0.0);
}

TEST_CASE_METHOD(Values, "check does not refuse a type that it has deduced itself") {
  write("tails.npy", 2, {0.1, 0.2, 1e-50, 1e-60});
  write("c.npy", 2, {0.3F, 0.3F, 0, 0});
  fill("ones.npy", Type::f32, 2, 2, 1);
  CHECK(cli("check tails.npy ones.npy c.npy").status == 0);
  check_refusal("check tails.npy ones.npy c.npy --type f32", "underflow f32");
}

TEST_CASE_METHOD(Values, "a result that underflows its type is refused") {
  fill("small.npy", Type::f16, 2, 2, 0x1p-14);
  fill("half.npy", Type::f16, 2, 2, 0.5);
  fill("f32.npy", Type::f32, 2, 2, 1e-30);
  fill("f64.npy", Type::f64, 2, 2, 1e-200);
  check_refusal("run small.npy small.npy",
                "row 0 of the result, of size 7.45e-09 at most, underflows f16");
  check_refusal("run half.npy half.npy --alpha 1e-7", "underflows f16");
  check_refusal("run f32.npy f32.npy", "of size 1e-60 at most, underflow f32");
  check_refusal("run f32.npy f32.npy --alpha 1e30", "of size 1e-60 at most, underflow f32");
  check_refusal("run f64.npy f64.npy", "of size 1e-400 at most, underflow f64");

  CHECK(product("small.npy small.npy --out-type f32").at(0, 0, 0) == 0x1p-27);
  CHECK(product("small.npy small.npy --alpha 1024").at(0, 0, 0) == 0x1p-17);
  CHECK(product("half.npy half.npy --alpha 0x1p-22").at(0, 0, 0) == 0x1p-23);
  write("tails.npy", 1, {1, 1e-200});
  CHECK(product("tails.npy tails.npy --transpose-b").at(0, 0, 1) == 1e-200);
  // Many terms, each too small for f16, make a sum that is not.
  fill("long.npy", Type::f16, 1, 4096, 0x1p-14);
  CHECK(product("long.npy long.npy --transpose-b").at(0, 0, 0) == 0x1p-16);
}

TEST_CASE_METHOD(Values, "a result that overflows is refused, unless an input is infinite") {
  fill("large.npy", Type::f16, 1, 1, 256);
  fill("infinite.npy", Type::f16, 1, 1, HUGE_VAL);
  check_refusal("run large.npy large.npy --plan plain -o c.npy", "the result overflows f16");
  CHECK(!std::filesystem::exists(folder / "c.npy"));
  CHECK(product("large.npy large.npy --out-type f32").at(0, 0, 0) == 65536.0);
  CHECK(product("large.npy infinite.npy").at(0, 0, 0) == HUGE_VAL);
}

TEST_CASE_METHOD(Values, "an integer result that would wrap is refused") {
  fill("long.npy", Type::i8, 1, 140000, -128);
  fill("wrapped.npy", Type::i32, 1, 1, -2001207296);
  const std::string cause = "element (0, 0) of the result is 2293760000, which overflows i32";
  check_refusal("run long.npy long.npy --transpose-b", cause);
  check_refusal("check long.npy long.npy wrapped.npy --transpose-b", cause);

  fill("two.npy", Type::i8, 1, 1, 2);
  fill("most.npy", Type::i32, 1, 1, 0x1p31 - 4);
  check_refusal("run two.npy two.npy --alpha 536870912", "is 2147483648, which overflows");
  check_refusal("run two.npy two.npy --bias most.npy", "is 2147483648, which overflows");
  check_refusal("run two.npy two.npy --beta -2 --initial-c most.npy", "overflows i32");

  CHECK(product("two.npy two.npy --alpha -536870912").at(0, 0, 0) == -0x1p31);
  CHECK(product("long.npy long.npy --transpose-b --bias wrapped.npy").at(0, 0, 0) == 292552704.0);
}

}  // namespace
}  // namespace clgemm::test
