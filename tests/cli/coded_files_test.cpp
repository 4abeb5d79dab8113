// Files of blocks, fp8, scales, groups and the matrices beside C.
#include "cli/checker.hpp"
#include "reference/coded.hpp"

namespace clgemm::test {
namespace {

using enum Type;

struct CodedFiles : Checker {
  /// As NumPy saves the bytes of each row, with one of its names for a byte.
  void save_bytes(const char* name, HostMatrix matrix, const char* code = "u1") const {
    const Layout at = matrix.layout;
    matrix.layout =
        Layout::dense(at.rows, format_of(matrix.type).bytes(at.cols), Order::row_major, at.batch);
    matrix.type = i8;
    save(name, matrix);
    std::string file = read_file(folder / name);
    write_file(folder / name, file.replace(file.find("i1"), 2, code));
  }

  void refuses(const std::string& arguments, const std::string& message) const {
    const Outcome outcome = check(arguments);
    INFO(arguments);
    CHECK(outcome.status == 2);
    CHECK_CONTAINS(outcome.err, message);
  }
};

TEST_CASE_METHOD(CodedFiles, "blocks are read from arrays of bytes and from dumps") {
  for (const Type type : block_types) {
    const Coded product({.a = f16, .b = type, .m = 5, .n = 9});
    const std::string named = formatted(" --b-type {}", name_of(type));
    save("a.npy", product.a);
    save_bytes("b.npy", product.b);
    dump("b.bin", product.b);
    save("c.npy", product.result());
    CHECK(report("a.npy b.npy c.npy" + named, 0)["product"]["type"] == "f16");
    report("a.npy b.npy c.npy --transpose-b" + named, 0);
    report("a.npy b.bin c.npy" + named, 0);
    save("c.npy", spoilt(product.result(), 0.5));
    CHECK(report("a.npy b.npy c.npy" + named, 1)["check"]["wrong"] == 1);
  }
}

TEST_CASE_METHOD(CodedFiles, "bf16 activations that were saved as f32 let weights be rounded") {
  const Coded product({.a = bf16, .b = q4_0});
  save("a.npy", product.a);
  save_bytes("b.npy", product.b);
  save("c.npy", product.with_weights([&](Index, Index p, Index col) {
    return round_to(bf16, product.b_at(0, p, col)).real();
  }));
  report("a.npy b.npy c.npy --b-type q4_0", 0);
  report("a.npy b.npy c.npy --b-type q4_0 --type f32", 1);
}

TEST_CASE_METHOD(CodedFiles, "blocks that do not fit are refused with those that would") {
  const Coded product({.b = q6_k, .m = 5, .n = 9});
  save("a.npy", product.a);
  save_bytes("b.npy", product.b);
  dump("b.bin", product.b);
  save("c.npy", product.result());
  refuses("a.npy b.npy c.npy", "with --b-type q6_k");
  refuses("a.npy b.npy c.npy --b-type q4_k", "420 bytes, but q4_k comes in blocks of 144");
  refuses("a.npy b.bin c.npy --b-type q4_k", "q6_k would fit");
  refuses("a.npy b.npy c.npy --type q6_k", "a.npy holds numbers");
  refuses("a.npy b.npy c.npy --b-type q6_k --b-scales-file c.npy", "do not fit");
  save("a.npy", random_matrix(f32, Layout::dense(5, 500)));
  refuses("a.npy b.bin c.npy --b-type q6_k", "blocks of 256 elements, but k is 500");
  refuses("a.npy b.npy c.npy --b-type q6_k", "a k of 500, and B (b.npy) of 512");
}

TEST_CASE_METHOD(CodedFiles, "the shape of a file of scales tells their blocks") {
  const Coded product(
      {.a = e4m3, .b = e5m2, .c = bf16, .k = 300, .a_scales = {1, 128}, .b_scales = {16, 128}});
  save_bytes("a.npy", product.a, "V1");
  save_bytes("b.npy", product.b, "f1");
  save("sa.npy", product.a_scales);
  save("sb.npy", product.b_scales);
  dump("sa.bin", product.a_scales);
  print("sa.txt", product.a_scales, "{:.6g}");
  save("c.npy", product.result());
  const std::string files =
      "a.npy b.npy c.npy --type e4m3 --b-type e5m2 --transpose-b --b-scales-file sb.npy ";
  const Json found = report(files + "--a-scales-file sa.npy", 0)["product"];
  CHECK(found["a_scales"] == "1x128");
  CHECK(found["b_scales"] == "16x128");
  CHECK(found["out_type"] == "bf16");
  report(files + "--a-scales-file sa.txt", 0);
  report(files + "--a-scales-file sa.bin --a-scales 1x128", 0);
  CHECK_CONTAINS(report(files, 1)["assumptions"].dump(), "A's scale is 1");

  refuses("a.npy b.npy c.npy", "say e4m3 or e5m2");
  refuses(files + "--a-scales line", "takes --a-scales-file too");
  refuses(files + "--a-scales-file sa.bin", "does not tell its shape");
  refuses(files + "--a-scales-file sa.npy --a-scales 1x32", "must be 24 x 10");
  HostMatrix transposed = product.a_scales;
  transposed.layout = transposed.layout.transposed();
  save("sa.npy", transposed);
  refuses(files + "--a-scales-file sa.npy", "transposed they would fit");
}

TEST_CASE_METHOD(CodedFiles, "groups, a gate, a residual and a pre-activation come from files") {
  const Coded product({.b = i8,
                       .k = 32,
                       .b_scales = {1, 0},
                       .offsets = {0, 7, 7, 20},
                       .bias = true,
                       .gate = true,
                       .residual = true,
                       .activation = Activation::silu});
  const HostMatrix before = reference::compute(product.gemm().before_activation());
  for (const auto& [name, matrix] : {std::pair("a.npy", product.a),
                                     {"b.npy", product.b},
                                     {"s.npy", product.b_scales},
                                     {"bias.npy", product.bias},
                                     {"g.npy", product.gate},
                                     {"r.npy", product.residual},
                                     {"c.npy", product.result()},
                                     {"p.npy", before}})
    save(name, matrix);
  const std::string inputs =
      " --transpose-b --b-scales-file s.npy --bias bias.npy --activation silu --gate g.npy "
      "--residual r.npy --group-offsets o.txt";
  const std::string all = "a.npy b.npy c.npy --pre-activation-file p.npy" + inputs;
  write_file(folder / "o.txt", "0\n7\n7\n20\n");
  CHECK(report(all, 0)["product"]["groups"] == 3);
  CHECK(json("run a.npy b.npy" + inputs)["check"]["right"] == true);
  CHECK(report(all + " --initial-c g.npy", 1)["check"]["wrong"] == 4 * 40);
  save("p.npy", spoilt(before, 1));
  CHECK(report(all, 1)["check"]["output"] == "pre-activation");

  for (const auto& [offsets, message] : {std::pair("0 9 7 20\n", "number 2 is 7, after 9"),
                                         {"0 7 7 25\n", "C has 24 rows"},
                                         {"7 7 20\n", "give each group's first row"},
                                         {"0 7 7.5 20\n", "7.5"}}) {
    write_file(folder / "o.txt", offsets);
    refuses(all, message);
  }
  refuses("a.npy a.npy a.npy --transpose-b --gate random", "--gate takes a file");
}

}  // namespace
}  // namespace clgemm::test
