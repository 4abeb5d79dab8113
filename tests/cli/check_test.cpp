// clgemm-cli check, and the files that it and run take.
#include "cli/checker.hpp"

#include <png.h>

namespace clgemm::test {
namespace {

std::string arithmetic_in(const Json& report) {
  return report["product"]["type"].get<std::string>() + " to " +
         report["product"]["out_type"].get<std::string>();
}

TEST_CASE_METHOD(Checker, "check names the cause of each sample of a wrong result") {
  using Facts = std::vector<std::string>;
  const auto [name, cause, facts] = GENERATE(table<std::string, std::string, Facts>({
      {"looks-shifted", "swapped-operands", {"B * A"}},
      {"wrong-layout", "layout", {}},
      {"swapped-grid", "unwritten", {"32 to 49"}},
      {"last-tile-missing", "unwritten", {"64 to 69", "NaN"}},
      {"short-sum", "short-sum", {"32 of", "37"}},
      {"every-second-block", "pattern", {"16 to 31", "32"}},
      {"rounded-inputs", "low-precision", {"bf16"}},
      {"short-leading-dimension", "shifted", {"A was read", "16 in place of 32"}},
      {"entry-clamped", "shifted", {"entries 3 to 5 used entry 2 of B"}},
      {"activation-per-part", "epilogue", {"partial sums", "relu", "terms 32 to 63"}},
      {"stale-stage", "repeated-terms", {"32 to 47 were used twice", "64 to 79 not at all"}},
      {"column-scales", "scaled", {"Each column", "0.58986 in column 1"}},
  }));
  const std::string files =
      formatted("'{0}/{1}/a.npy' '{0}/{1}/b.npy' '{0}/{1}/c.npy'", CLGEMM_WRONG_RESULTS, name) +
      (cause == "epilogue" ? " --activation relu" : "");
  const Json first = report(files, 1)["causes"].at(0);
  CHECK(first["id"] == cause);
  for (const std::string& fact : facts) CHECK_CONTAINS(first["evidence"].get<std::string>(), fact);
  CHECK_CONTAINS(check(files).out, cause);
}

TEST_CASE_METHOD(Checker, "a cause of a part of the errors gives its share once") {
  for (Index col = 0; col < 7; ++col) c.set(0, 8, col, 0);
  CHECK(report_on(spoilt(c, 0.123), 1)["causes"].at(0)["share"] == 7.0 / 8);
  const std::string out = check("a.npy b.npy c.npy").out;
  CHECK_CONTAINS(out, "unwritten, for 88% of the wrong elements\nevidence  C holds zero in row 8.");
  CHECK(out.find('%') == out.rfind('%'));
}

TEST_CASE_METHOD(Checker, "a long sum in reverse order passes at any scale and has no causes") {
  const double scale = GENERATE(1e-15, 1.0, 1e15);
  a = random_matrix(Type::f32, Layout::dense(4, 2048), scale);
  b = random_matrix(Type::f32, Layout::dense(2048, 5), scale);
  CHECK(report_on(multiply(a, b, Type::f32), 0)["causes"] == Json::array());
}

TEST_CASE_METHOD(Checker, "check takes the narrowest arithmetic that the files show") {
  const auto [input, sums, stored, expected] = GENERATE(table<Type, Type, Type, std::string>({
      {Type::f64, Type::f64, Type::f64, "f64 to f64"},
      {Type::f64, Type::f32, Type::f32, "f32 to f32"},
      {Type::f32, Type::f32, Type::f64, "f32 to f32"},
      {Type::f32, Type::f32, Type::f16, "f32 to f16"},
      {Type::f16, Type::f32, Type::f32, "f16 to f32"},
      {Type::c64, Type::c32, Type::c32, "c32 to c32"},
      {Type::i8, Type::i32, Type::i32, "i8 to i32"},
      {Type::i32, Type::i32, Type::i32, "f64 to f64"},
  }));
  choose(input, is_integer(input) ? 127 : 1);
  c = as(stored, multiply(a, b, sums));
  const Json right = report_on(c, 0);
  CHECK(arithmetic_in(right) == expected);
  CHECK_CONTAINS(right["assumptions"].dump(), "--type");
  CHECK(report_on(spoilt(c, is_integer(input) ? 1 : 0.01), 1)["check"]["wrong"] == 1);
}

TEST_CASE_METHOD(Checker, "with bf16 inputs the values of C tell whether it was rounded") {
  c = multiply(as(Type::bf16, a), as(Type::bf16, b), Type::f32);
  CHECK(arithmetic_in(report_on(c, 0, "--type bf16")) == "bf16 to f32");
  CHECK(arithmetic_in(report_on(as(Type::bf16, c), 0, "--type bf16")) == "bf16 to bf16");
  report_on(as(Type::bf16, c), 1, "--type bf16 --out-type f32");
}

TEST_CASE_METHOD(Checker, "converting C neither hides an error nor raises one") {
  const Json overflow = report_on(spoilt(as(Type::f64, c), 1e300), 1)["check"];
  CHECK(overflow["wrong"] == 1);
  CHECK(overflow["worst"]["got"] == 1e300);
  for (const double scale : {1e-30, 1e30}) {
    choose(Type::f32, scale);
    report_on(multiply(a, b, Type::f64), 0);
    report_on(multiply(a, b, Type::f64), 1, "--alpha 2");
  }
  choose(Type::i8, 127);
  for (const double error : {0.25, 0x1p32})
    CHECK(report_on(spoilt(multiply(a, b, Type::f64), error), 1, "--type i8")["check"]["wrong"] ==
          1);
}

TEST_CASE_METHOD(Checker, "check allows for printed digits and for no more") {
  const auto [pattern, type, error] = GENERATE(table<std::string, Type, double>({
      {"{:f}", Type::f32, 1e-3},
      {"{:g}", Type::f32, 1e-3},
      {"{:.2f}", Type::f32, 0.5},
      {"{:.1f}", Type::f32, 5},
      {"{:.3g}", Type::f32, 0.5},
      {"{:.3e}", Type::f32, 0.05},
      {"{:.18e}", Type::f32, 1e-4},
      {"{:.18e}", Type::f64, 1e-12},
      {"{:.15g}", Type::f64, 1e-11},
  }));
  choose(type, 2);
  c = multiply(a, b, type);
  print("a.txt", a, pattern);
  print("b.txt", b, pattern);
  print("c.txt", c, pattern);
  CHECK(report("a.txt b.txt c.txt", 0)["product"]["type"] == std::string(name_of(type)));
  print("c.txt", spoilt(c, error), pattern);
  CHECK(report("a.txt b.txt c.txt", 1)["check"]["wrong"] == 1);
}

TEST_CASE_METHOD(Checker,
                 "short decimals are exact if the result shows it and may be too few to tell") {
  print("a.txt", a, "{:.2f}");
  print("b.txt", b, "{:.2f}");
  print("c.txt", c, "{:.2f}");
  const Outcome rounded = check("a.txt b.txt c.txt");
  CHECK_CONTAINS(rounded.out, "digits widened the bound");
  CHECK_CONTAINS(rounded.err, "so few digits");

  save("c.npy", spoilt(multiply(read("a.txt"), read("b.txt"), Type::f64), 0.01));
  CHECK_CONTAINS(report("a.txt b.txt c.npy", 1)["assumptions"].dump(), "exact as they are written");

  choose(Type::f32, 0.03);
  print("a.txt", a, "{:.2f}");
  print("b.txt", b, "{:.2f}");
  save("c.npy", multiply(a, b, Type::f32));
  CHECK_CONTAINS(report("a.txt b.txt c.npy", 2)["error"].dump(), "too few digits to tell");
}

TEST_CASE_METHOD(Checker, "typed numbers are exact although rounding could explain the errors") {
  write_file(folder / "a.txt", "0.1 0.2\n0.3 0.4\n");
  write_file(folder / "b.txt", "0.5 0.6\n0.7 0.8\n");
  write_file(folder / "c.txt", "0.19 0.22\n0.43 0.5\n");
  CHECK(report("a.txt b.txt c.txt", 0)["digits"].is_null());
  write_file(folder / "c.txt", "0.19 0.22\n0.44 0.5\n");
  CHECK(report("a.txt b.txt c.txt", 1)["check"]["wrong"] == 1);
  write_file(folder / "c.txt", "0.23 0.34\n0.31 0.46\n");
  CHECK(report("a.txt b.txt c.txt", 1)["causes"].at(0)["id"] == "swapped-operands");
}

TEST_CASE_METHOD(Checker, "short inputs do not hide the low precision that explains C") {
  print("a.txt", a, "{:.2f}");
  print("b.txt", b, "{:.2f}");
  save("c.npy", multiply(as(Type::bf16, read("a.txt")), as(Type::bf16, read("b.txt")), Type::f32));
  CHECK(report("a.txt b.txt c.npy", 1)["causes"].at(0)["id"] == "low-precision");
}

TEST_CASE_METHOD(Checker, "a small scale neither passes a text of zeros nor fails a right one") {
  choose(Type::f64, 1e-30);
  print("a.txt", a, "{:g}");
  print("b.txt", b, "{:g}");
  print("c.txt", random_matrix(Type::f64, c.layout, 0), "{:g}");
  CHECK(report("a.txt b.txt c.txt", 1)["causes"].at(0)["id"] == "unwritten");
  print("c.txt", multiply(a, b, Type::f64), "{:f}");
  CHECK_CONTAINS(report("a.txt b.txt c.txt", 2)["error"].dump(), "too few digits to tell");

  choose(Type::f32, 1e-20);
  report_on(as(Type::f64, multiply(a, b, Type::f32)), 0);
}

TEST_CASE_METHOD(Checker, "significant digits suffice however unevenly the terms are scaled") {
  choose(Type::f64);
  for (Index row = 0; row < 9; ++row) a.set(0, row, 0, a.at(0, row, 0) * 1e9);
  for (Index col = 0; col < 7; ++col) b.set(0, 0, col, b.at(0, 0, col) * 1e-9);
  print("a.txt", a, "{:e}");
  print("b.txt", b, "{:e}");
  save("c.npy", multiply(a, b, Type::f64));
  CHECK(report("a.txt b.txt c.npy", 0)["digits"]["of_typical_element"] < 1e-4);
}

TEST_CASE_METHOD(Checker, "dumps are read as the flags describe their buffers") {
  const Type type = GENERATE(Type::f32, Type::f16, Type::bf16, Type::i8);
  a = random_matrix(type, {9, 20, 1, 12, 5, 2, 300}, 100);
  b = random_matrix(type, Layout::dense(20, 7), 3);
  c = multiply(a, b, sum_type(type));
  dump("a.bin", a);
  dump("b.raw", b);
  dump("c.bin", as(c.type, c, Layout::dense(9, 7, Order::col_major, 2)));
  const std::string line = formatted(
      "a.bin b.raw c.bin --type {} --out-type {} -m 9 -n 7 -k 20 --batch 2 --order col --lda 12 "
      "--offset-a 5 --stride-a 300 --stride-b 0",
      name_of(type), name_of(c.type));
  CHECK_CONTAINS(report(line + " --transpose-b", 0)["files"]["c"]["notes"].dump(), "col-major");
  report(line, 1);
}

TEST_CASE_METHOD(Checker, "check passes what run writes in every format") {
  const std::string name = GENERATE("c.npy", "c.mtx", "c.csv", "c.tsv", "c.txt", "c.bin", "c.raw");
  save("a" + name, a);
  save("b.npy", b);
  save("bias.npy", random_matrix(Type::f32, Layout::dense(1, 7)), {.rows = false});
  save("initial" + name, c);
  const std::string flags =
      " --type f32 -m 9 --alpha 2 --beta -3 --bias bias.npy --activation gelu --initial-c initial" +
      name;
  const Outcome run = cli("run a" + name + " b.npy --plan plain --repeat 1 -o " + name + flags);
  REQUIRE(run.status == 0);
  CHECK(contains(run.out, "row-major f32, without padding") ==
        (name == "c.bin" || name == "c.raw"));
  report("a" + name + " b.npy " + name + flags, 0);
  report("a" + name + " b.npy initial" + name + flags, 1);
}

TEST_CASE_METHOD(Checker, "vectors and empty matrices multiply as in NumPy") {
  const auto [batch, m, n, k, a_rank, b_rank] =
      GENERATE(table<Index, Index, Index, Index, int, int>({
          {1, 1, 1, 5, 1, 1},
          {1, 1, 3, 5, 1, 2},
          {1, 4, 1, 5, 2, 1},
          {2, 4, 1, 5, 3, 1},
          {1, 4, 3, 5, 3, 2},
          {1, 0, 3, 5, 2, 2},
          {1, 4, 3, 0, 2, 2},
      }));
  a = random_matrix(Type::f32, Layout::dense(m, k, Order::row_major, batch));
  b = random_matrix(Type::f32, Layout::dense(k, n));
  save("a.npy", a, {.batch = a_rank == 3, .rows = a_rank > 1});
  save("b.npy", b, {.cols = b_rank > 1});
  json("run a.npy b.npy --plan plain --repeat 1 -o c.npy");
  CHECK(matrix_io::read_matrix(folder / "c.npy").rank == a_rank + b_rank - 2);
  report("a.npy b.npy c.npy", 0);
  report("a.npy b.npy c.npy --alpha 2", m * k == 0 ? 0 : 1);
}

TEST_CASE_METHOD(Checker, "a list in a text file serves as a row or a column") {
  write_file(folder / "a.txt", "1 2\n3 4\n5 6\n");
  write_file(folder / "b.txt", "1\n10\n");
  write_file(folder / "c.txt", "121 243 365\n");
  write_file(folder / "bias.txt", "100 200 300\n");
  report("a.txt b.txt c.txt --bias bias.txt", 0);
}

TEST_CASE_METHOD(Checker,
                 "reading flags apply to all files or to one and the skipped is reported") {
  write_file(folder / "a.txt", "0|1\n1|2\n3|4\n");
  write_file(folder / "b.txt", "7|1|0\n8|0|1\n");
  write_file(folder / "c.bin", "9 9 9\n1,0;2\n3;4,0\n");
  const std::string line =
      "a.txt b.txt c.bin --separator '|' --header-a yes --index-b yes --format-c table "
      "--skip-lines-c 1 --separator-c semicolon --decimal-c comma";
  const Json notes = report(line, 0)["files"]["a"]["notes"];
  CHECK_CONTAINS(check(line).out, "a.txt: " + notes.at(0).get<std::string>());
}

TEST_CASE_METHOD(Checker, "the initial C shows what was left unwritten even without beta") {
  const HostMatrix before = random_matrix(Type::f32, c.layout);
  save("before.npy", before);
  report_on(c, 0, "--initial-c before.npy");
  for (Index col = 0; col < 7; ++col) c.set(0, 8, col, before.at(0, 8, col));
  CHECK(report_on(c, 1, "--initial-c before.npy")["causes"].at(0)["id"] == "unwritten");
}

struct Png : png_image {
  explicit Png(const std::string& file) : png_image{.version = PNG_IMAGE_VERSION} {
    REQUIRE(png_image_begin_read_from_memory(this, file.data(), file.size()) != 0);
    format = PNG_FORMAT_RGB;
    pixels.resize(std::size_t{width} * height);
    REQUIRE(png_image_finish_read(this, nullptr, pixels.data(), 0, nullptr) != 0);
  }

  std::size_t colour(std::size_t y, std::size_t x) const {
    const png_color& pixel = pixels.at(y * width + x);
    return pixel.red << 16 | pixel.green << 8 | pixel.blue;
  }

  std::vector<png_color> pixels;
};

TEST_CASE_METHOD(Checker, "run and check draw the map whether the result is right or wrong") {
  report_on(c, 0, "--map right.png");
  report_on(spoilt(c, 1), 1, "--map wrong.png");
  json("run a.npy b.npy --plan plain --repeat 1 --map run.png");
  CHECK(read_file(folder / "right.png") == read_file(folder / "run.png"));

  const Png right(read_file(folder / "right.png")), wrong(read_file(folder / "wrong.png"));
  constexpr std::size_t zoom = 32, pale_blue = 0xeef5fb, dark_brown = 0x400d02;
  REQUIRE(wrong.height == 9 * zoom);
  REQUIRE(wrong.width == 7 * zoom);
  Index miscoloured = 0;
  for (std::size_t y = 0; y < wrong.height; ++y) {
    for (std::size_t x = 0; x < wrong.width; ++x) {
      const std::size_t expected = y / zoom == 1 && x / zoom == 2 ? dark_brown : pale_blue;
      if (wrong.colour(y, x) != expected || right.colour(y, x) != pale_blue) ++miscoloured;
    }
  }
  CHECK(miscoloured == 0);

  a = random_matrix(Type::f32, Layout::dense(30, 20));
  report_on(multiply(a, b, Type::f32), 0, "--map tall.png");
  CHECK(Png(read_file(folder / "tall.png")).height == 30 * zoom);
}

TEST_CASE_METHOD(Checker, "check refuses bad input with 2 and names the cause") {
  report_on(c, 0);
  save("square.npy", random_matrix(Type::f32, Layout::dense(20, 20)));
  save("ct.npy", random_matrix(Type::f32, Layout::dense(7, 9)));
  dump("a.bin", a);
  write_file(folder / "bad.csv", "1,2\n3,x\n5,6\n");
  write_file(folder / "counts.csv", "0,1,2\n5,6,7\n8,9,3\n1,1,4\n");
  const std::pair<std::string, std::string> cases[] = {
      {"counts.csv b.npy c.npy", "--header yes"},
      {"a.npy b.npy", "three files"},
      {"a.npy b.npy missing.npy", "missing.npy"},
      {"a.npy b.npy c.npy --header-c", "--header-c"},
      {"a.npy b.npy bad.csv", "bad.csv, line 2"},
      {"b.npy a.npy c.npy",
       "is 20 x 7 and B (a.npy) is 9 x 20, which do not fit; in the other order"},
      {"a.npy b.npy c.npy --transpose-b", "without --transpose-b they would"},
      {"a.npy b.npy ct.npy", "is 7 x 9 and A * B is 9 x 7, which do not fit; with C transposed"},
      {"a.npy b.npy c.npy -k 21", "-k is 21, but A (a.npy) is 9 x 20"},
      {"a.npy b.npy c.npy --bias square.npy", "1 x 7 (one per column)"},
      {"a.npy b.npy c.npy --beta 1", "--initial-c"},
      {"a.npy b.npy c.npy --type f32 --out-type i32", "f32 cannot give i32"},
      {"a.npy b.npy c.npy --type f32 --alpha 1i", "--alpha"},
      {"a.npy b.npy c.npy --separator 5", "--separator takes"},
      {"missing.npy b.npy c.npy --map nowhere/map.png", "no folder nowhere"},
      {"a.bin a.bin a.bin -m 9 -n 7 -k 20", "give --type"},
      {"a.bin a.bin c.npy", "give -k"},
      {"a.bin b.npy c.npy --type f16", "holds 720 bytes"},
  };
  for (const auto& bad : cases)
    CHECK_CONTAINS(report(bad.first, 2)["error"].get<std::string>(), bad.second);
}

}  // namespace
}  // namespace clgemm::test
