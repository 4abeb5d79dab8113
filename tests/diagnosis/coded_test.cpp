// Faults of kernels for blocks, scales, groups and gates, each planted as such a kernel would have
// it.
#include "reference/coded.hpp"

#include "diagnosis/planting.hpp"

namespace clgemm::test {
namespace {

using enum Type;

void expect(const Coded& product, const HostMatrix& result, std::string_view id,
            const std::string& fact = "") {
  INFO(name_of(product.spec.a) << " times " << name_of(product.spec.b) << ": " << fact);
  const Findings findings = diagnosis::examine(product.gemm(), result.view());
  check_first_cause(findings, id, fact);
  CHECK(story_of(findings).find("too, so try random") == std::string::npos);
}

/// The result if the bytes that hold 4-bit codes were as `repack` makes them.
HostMatrix repacked(Coded product, const std::function<void(std::span<std::uint8_t>)>& repack) {
  const bool is_a = has_blocks(product.spec.a);
  HostMatrix& blocks = is_a ? product.a : product.b;
  const Index size = size_of(blocks.type), count = format_of(blocks.type).block_length / 2;
  for (Index first = blocks.type == q6_k ? 0 : size - count; first < std::ssize(blocks.bytes);
       first += size)
    repack({reinterpret_cast<std::uint8_t*>(blocks.bytes.data()) + first,
            static_cast<std::size_t>(count)});
  return product.result();
}

TEST_CASE("right results of coded products get no cause") {
  for (const CodedSpec& spec :
       std::vector<CodedSpec>{{.a = bf16, .b = q4_k, .c = bf16, .gate = true},
                              {.a = i8, .b = q8_0, .a_scales = {1, 32}},
                              {.a = e4m3,
                              .b = e5m2,
                              .b_scales = {1, 0},
                              .offsets = {1, 9, 9, 20},
                              .residual = true}}) {
    const Coded product(spec);
    const Findings findings = diagnosis::examine(product.gemm(), product.result().view());
    CHECK(findings.verdict.right());
    CHECK(findings.causes.empty());
  }
}

TEST_CASE("a wrong order of nibbles is named") {
  for (const auto& [type, apart] :
       {std::pair(q4_0, 16), {mxfp4, 16}, {q4_k, 32}, {q5_k, 32}, {q6_k, 64}}) {
    const Coded product(type == q5_k ? CodedSpec{.a = type, .k = 256}
                                     : CodedSpec{.a = bf16, .b = type, .c = bf16, .k = 256});
    expect(product,
           repacked(product,
                    [](std::span<std::uint8_t> bytes) {
                      for (std::uint8_t& byte : bytes) byte = std::rotl(byte, 4);
                    }),
           "nibble-order", "exchanged");
    expect(product,
           repacked(product,
                    [half = apart](std::span<std::uint8_t> bytes) {
                      const std::vector old(bytes.begin(), bytes.end());
                      const auto code = [&](int i) { return old[i / 2] >> (i % 2 * 4) & 15; };
                      for (int j = 0; j < std::ssize(bytes); ++j) {
                        const int low = j / half * 2 * half + j % half;
                        bytes[j] = code(low) + 16 * code(low + half);
                      }
                    }),
           "nibble-order", "neighbours");
  }
}

TEST_CASE("a fault of decoding is named in a kernel that also quantises its activations") {
  const Coded product({.b = q4_0});
  const auto quantised = [&](Index row, Index p) {
    return std::rint(127 * product.a_at(row, p)) / 127;
  };
  expect(product,
         product.result_of(quantised,
                           [&](Index, Index p, Index col) { return product.b_at(0, p ^ 16, col); }),
         "nibble-order", "exchanged");
}

TEST_CASE("a missing zero point or minimum is named") {
  for (const auto& [type, fact] : {std::pair(q4_0, "zero point of 8"),
                                   {q6_k, "zero point of 32"},
                                   {q4_k, "without their minimum"},
                                   {q5_k, "without their minimum"}}) {
    const Coded product(
        {.a = f16, .b = type, .k = 256, .bias = true, .activation = Activation::relu});
    const reference::Input weights{product.b.view()};
    expect(product, product.with_weights([&](Index, Index p, Index col) {
      const BlockElement parts = weights.parts_at(0, col, p);
      return parts.scale * static_cast<float>(parts.code);
    }),
           "zero-point", fact);
  }
  const Coded nibbles({.b = q4_0, .m = 1, .k = 64});
  expect(nibbles,
         repacked(nibbles,
                  [](std::span<std::uint8_t> bytes) {
                    for (std::uint8_t& byte : bytes) byte ^= 0x88;
                  }),
         "zero-point", "signed");
  const Coded bytes({.a = i8, .b = i8, .k = 64});
  expect(bytes,
         bytes.result_of(
             [&](Index row, Index p) {
               return bytes.a_at(row, p) + 128 * bytes.a_scales.at(0, 0, 0).real();
             },
             [&](Index, Index p, Index col) { return bytes.b_at(0, p, col); }),
         "zero-point", "A's i8 codes are raised by 128");
}

TEST_CASE("scales that are left out or lie on the wrong axis are named") {
  const auto changed = [](Coded product, const std::function<void(Coded&)>& change) {
    change(product);
    return product.result();
  };
  const Coded lines({.a = e4m3,
                     .b = e4m3,
                     .c = bf16,
                     .m = 32,
                     .n = 32,
                     .k = 32,
                     .a_scales = {1, 0},
                     .b_scales = {1, 0}});
  expect(lines, changed(lines, [](Coded& p) { std::swap(p.a_scales, p.b_scales); }), "scales",
         "A gets B's scales, and B gets A's");
  expect(lines, changed(lines, [](Coded& p) { p.b_scales.fill(1); }), "scales",
         "B's scales are left out");
  const auto scale = [&](Index i) { return lines.b_scales.at(0, i, 0).real(); };
  expect(lines, lines.with_weights([&](Index, Index p, Index col) {
    return lines.b_at(0, p, col) / scale(col) * scale(p);
  }),
         "scales", "B's scales are indexed along k");

  const Coded oblong({.a = f32, .b = i8, .m = 48, .k = 64, .b_scales = {1, 0}});
  HostMatrix by_row = oblong.result();
  by_row.generate([&](Index, Index row, Index col) {
    return by_row.at(0, row, col) / oblong.b_scales.at(0, col, 0) *
           (row < 40 ? oblong.b_scales.at(0, row, 0) : 77);
  });
  expect(oblong, by_row, "scales", "B's scales are indexed by C's row");

  const Coded grid({.a = e4m3, .b = e5m2, .k = 128, .a_scales = {1, 32}, .b_scales = {8, 32}});
  expect(grid, changed(grid, [](Coded& p) { p.b_scales.layout = other_order(p.b_scales.layout); }),
         "scales", "B's scales are read as the transposed grid");
  expect(grid, changed(grid, [](Coded& p) { p.a_scales.layout.col_stride = 0; }), "scales",
         "A's scales are those of the first block of k");

  const Coded tensors({.a = e4m3, .b = e4m3, .k = 32});
  expect(tensors, changed(tensors, [](Coded& p) { p.a_scales.fill(1), p.b_scales.fill(1); }),
         "scales", "all scales are left out");
  const Coded blocks({.b = q8_0, .k = 64});
  expect(blocks, blocks.with_weights([&](Index, Index p, Index col) {
    return reference::Input{blocks.b.view()}.parts_at(0, col, p).code;
  }),
         "scales", "q8_0 blocks are left out");
}

Index saturated(Index x) { return std::clamp<Index>(x, -32768, 32767); }

/// As pmaddubsw sums a(p) * b(p), with 128 added to a and taken off again.
Index sum_of_pairs(Index first, Index end, const auto& a, const auto& b) {
  Index sum = 0;
  for (Index p = first; p < end; p += 2)
    sum += saturated((a(p) + 128) * b(p) + (a(p + 1) + 128) * b(p + 1)) - 128 * (b(p) + b(p + 1));
  return sum;
}

TEST_CASE("integer sums that saturate or wrap in 16 bits are named") {
  Coded product({.a = i8, .b = i8, .c = i32, .k = 256});
  const auto row_of = [](const HostMatrix& matrix, Index line) {
    return [&matrix, line](Index p) { return static_cast<Index>(matrix.at(0, line, p).real()); };
  };
  reference::Gemm gemm = product.gemm();
  gemm.a_scales = gemm.b_scales = std::nullopt;
  const auto expect_of = [&](const std::string& fact, const auto& sum) {
    const HostMatrix result = product.result_of([&](Index, Index row, Index col) {
      return static_cast<double>(sum(row_of(product.a, row), row_of(product.b, col)));
    });
    check_first_cause(diagnosis::examine(gemm, result.view()), "saturation", fact);
  };
  expect_of("pairs of products, with A's codes made unsigned, saturate",
            [](auto a, auto b) { return sum_of_pairs(0, 256, a, b); });
  expect_of("running sums of the products saturate", [](auto a, auto b) {
    Index sum = 0;
    for (Index p = 0; p < 256; ++p) sum = saturated(sum + a(p) * b(p));
    return sum;
  });
  expect_of("wrap", [](auto a, auto b) {
    Index sum = 0;
    for (Index p = 0; p < 256; ++p) sum += a(p) * b(p);
    return static_cast<std::int16_t>(sum);
  });
}

TEST_CASE("activations quantised to 8 bits are named, and so is saturation after that") {
  for (const auto& [type, saturates] : {std::pair(q4_0, false), {q4_k, false}, {q8_0, true}}) {
    const Coded product({.b = type, .k = 256});
    const reference::Input weights{product.b.view()};
    const HostMatrix result =
        product.result_of([&, saturating = saturates](Index, Index row, Index col) {
          double total = 0;
          for (Index first = 0; first < 256; first += 32) {
            double d = 0, sum = 0;
            for (Index p = first; p < first + 32; ++p)
              d = std::max(d, std::abs(product.a_at(row, p)) / 127);
            const auto a = [&](Index p) {
              return static_cast<Index>(std::lrint(product.a_at(row, p) / d));
            };
            const auto b = [&](Index p) { return weights.parts_at(0, col, p).code; };
            for (Index p = first; p < first + 32; ++p)
              sum += static_cast<double>(a(p)) * product.b_at(0, p, col);
            if (saturating)
              sum = weights.parts_at(0, col, first).scale *
                    static_cast<double>(sum_of_pairs(first, first + 32, a, b));
            total += round_to(f16, d).real() * sum;
          }
          return total;
        });
    expect(product, result, saturates ? "saturation" : "low-precision",
           "A is quantised to 8 bits, with a scale for each 32");
  }
}

TEST_CASE("sums that overflow f16, or stay in the tensor cores' few bits, are named") {
  for (const Type type : {f16, e4m3}) {
    Coded product({.a = type, .b = type, .k = 128});
    for (HostMatrix* matrix : {&product.a, &product.b})
      *matrix = mapped(*matrix, [](Scalar x) { return 200.0 * x; });
    const double scale =
        type == f16 ? 1 : (product.a_scales.at(0, 0, 0) * product.b_scales.at(0, 0, 0)).real();
    expect(product, product.result_of([&](Index, Index row, Index col) {
      Scalar sum = 0;
      for (Index p = 127; p >= 0; --p)
        sum = round_to(f16, sum + product.a.at(0, row, p).real() * product.b.at(0, col, p).real());
      return scale * sum.real();
    }),
           "saturation", "65504");
  }
  Coded product({.a = e4m3, .b = e4m3, .m = 8, .n = 12, .k = 4096});
  for (HostMatrix* matrix : {&product.a, &product.b})
    *matrix = mapped(*matrix, [](Scalar x) { return 400 * std::abs(x); });
  expect(product, product.with_short_sums(4096), "low-precision", "tensor cores");
}

TEST_CASE("a gate or a residual that is left out or misplaced is named") {
  const Coded product({.a = bf16,
                       .b = bf16,
                       .c = bf16,
                       .k = 64,
                       .gate = true,
                       .residual = true,
                       .activation = Activation::silu});
  const HostMatrix sums = reference::compute(product.gemm().before_activation());
  const auto silu = [](double x) { return reference::activate(Activation::silu, x); };
  const auto expect_of = [&](const std::string& fact, const auto& finish) {
    HostMatrix result = sums;
    result.generate([&](Index, Index row, Index col) {
      double x = 0;
      for (Index p = 0; p < 64; ++p) x += product.a_at(row, p) * product.b_at(0, p, col);
      return finish(x, product.gate.at(0, row, col).real(),
                    product.residual.at(0, row, col).real());
    });
    expect(product, result, "epilogue", fact);
  };
  expect_of("without the gate.", [&](double x, double, double r) { return silu(x) + r; });
  expect_of("without the residual", [&](double x, double g, double) { return silu(x) * g; });
  expect_of("before the gate", [&](double x, double g, double r) { return (silu(x) + r) * g; });
  expect_of("residual was added before the activation",
            [&](double x, double g, double r) { return silu(x + r) * g; });
  expect_of("gate was applied before",
            [&](double x, double g, double r) { return silu(x * g) + r; });
  expect_of("applied to the gate", [&](double x, double g, double r) { return x * silu(g) + r; });
  expect_of("relu in place of silu",
            [&](double x, double g, double r) { return std::max(x, 0.0) * g + r; });
}

TEST_CASE("rows that met another group's weights are named") {
  const Coded product(
      {.b = e4m3, .m = 40, .k = 32, .b_scales = {1, 0}, .offsets = {0, 5, 5, 19, 30, 36}});
  const auto using_groups = [&](const std::vector<Index>& used) {
    return product.with_weights(
        [&](Index group, Index p, Index col) { return product.b_at(used[group], p, col); });
  };
  expect(product, using_groups({0, 0, 0, 0, 0}), "wrong-group", "weights of group 0");
  expect(product, using_groups({0, 0, 1, 2, 3}), "wrong-group", "");
  expect(product, using_groups({0, 1, 4, 3, 2}), "wrong-group", "group 2 used those of group 4");
  const auto with_offsets = [&](std::vector<Index> offsets) {
    Coded other = product;
    other.spec.offsets = std::move(offsets);
    return other.result();
  };
  expect(product, with_offsets({0, 8, 8, 24, 32, 40}), "wrong-group", "tile of 8 rows");
  expect(product, with_offsets({0, 6, 6, 20, 31, 37}), "wrong-group", "one row too late");
  expect(product, with_offsets({0, 5, 5, 19, 30, 40}), "wrong-group", "Rows in no group");
  Coded shared = product;
  shared.b_scales.layout.batch_stride = 0;
  expect(product, shared.result(), "wrong-group", "scales of group 0");
}

TEST_CASE("the causes of plain products are found in coded ones") {
  for (const CodedSpec& spec :
       std::vector<CodedSpec>{{.a = bf16, .b = q4_0, .k = 128, .gate = true, .residual = true},
                              {.a = e4m3,
                              .b = e4m3,
                              .k = 128,
                              .a_scales = {1, 32},
                              .b_scales = {8, 64},
                              .offsets = {2, 9, 9, 22},
                              .bias = true}}) {
    const Coded product(spec);
    const HostMatrix right = product.result();
    expect(product, product.with_weights([&](Index g, Index p, Index col) {
      return p < 96 ? product.b_at(g, p, col) : 0;
    }),
           "short-sum", "first 96 of 128");
    expect(product, product.with_weights([&](Index g, Index p, Index col) {
      return 2 * product.b_at(g, p, col);
    }),
           "scaled", "2");
    expect(product, patched(right, product.c, [](Index, Index, Index col) { return col >= 32; }),
           "unwritten");
    expect(product, product.with_weights([&](Index g, Index p, Index col) {
      return product.b_at(g, p, col) * (p / 32 == 1 ? 2 : 1);
    }),
           "repeated-terms");
  }
  const Coded product({.b = q6_k, .k = 256});
  expect(product,
         product.result_of(
             [&](Index row, Index p) { return round_to(bf16, product.a_at(row, p)).real(); },
             [&](Index, Index p, Index col) { return product.b_at(0, p, col); }),
         "low-precision", "A alone rounded to bf16");
  Coded misread = product;
  misread.a.layout = other_order(product.a.layout);
  expect(product, misread.result(), "layout", "A was read as column-major");
}

}  // namespace
}  // namespace clgemm::test
