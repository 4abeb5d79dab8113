// The decoding family, for CPUs.
#include "api/public_view.hpp"
#include "core/blocks.hpp"
#include "support/catch.hpp"
#include "support/layer.hpp"
#include "support/quirks.hpp"

#include <cmath>

namespace clgemm::test {
namespace {

/// Multiplies the identity by lines of these bytes, a few rows at a time and all at once.
void check_decoded(const Rig& rig, const std::string& plan, Type type, Index k,
                   std::vector<std::byte> bytes, const std::function<float(Index)>& right) {
  const Index n = std::ssize(bytes) / format_of(type).bytes(k);
  std::vector<float> identity(k * k);
  for (Index i = 0; i < k; ++i) identity[i * k + i] = 1;
  const cl::Buffer a(rig.context, CL_MEM_COPY_HOST_PTR, 4 * identity.size(), identity.data());
  const cl::Buffer b(rig.context, CL_MEM_COPY_HOST_PTR, bytes.size(), bytes.data());
  const cl::Buffer c(rig.context, CL_MEM_READ_WRITE, 4 * k * n);
  GemmOptions options{.plan = plan};
  if (takes_scales(type)) options.b_scales = Scales(row_major<float>(a(), 1, 1));
  for (const Index rows : {Index{2}, k}) {
    rig.queue.enqueueFillBuffer(c, 77.0F, 0, 4 * k * n);
    for (Index row = 0; row < k; row += rows) {
      Matrix some = row_major<float>(a(), rows, k), result = row_major<float>(c(), rows, n);
      some.offset = row * k, result.offset = row * n;
      gemm(rig.handle, 1, some,
           public_view(b(), type, Layout::dense(k, n, Order::col_major), false), 0, result,
           options);
    }
    std::vector<float> values(k * n);
    rig.queue.enqueueReadBuffer(c, CL_TRUE, 0, 4 * values.size(), values.data());
    for (Index i = 0; i < k * n; ++i) {
      const float got = values[i % k * n + i / k];
      if (got != right(i) && !(std::isnan(got) && std::isnan(right(i))))
        FAIL(name_of(type) << ", element " << i << ": " << got << " for " << right(i));
    }
  }
  CHECK(rig.handle.reports().empty());
}

/// The device's own vectors, which x86 has tables for, and those of the portable code.
std::string decoding_plan(int width) {
  return width == 0
             ? "decoding:wide_a=0"
             : "decoding:wide_a=0,micro_narrow=2,micro_wide=2,width=" + std::to_string(width);
}

TEST_CASE("decoding gives each format's values to the bit, to any number of rows") {
  SKIP_IF_CRAMPED();
  const auto [type, width] = GENERATE(table<Type, int>({{Type::q4_0, 0},
                                                        {Type::q8_0, 0},
                                                        {Type::q4_k, 0},
                                                        {Type::q5_k, 0},
                                                        {Type::q6_k, 0},
                                                        {Type::mxfp4, 0},
                                                        {Type::mxfp4, 4},
                                                        {Type::mxfp4, 8}}));
  const Rig rig;
  const Format format = format_of(type);
  // A whole chunk, a short one, and where blocks allow it, half a step.
  const Index k = format.block_length == 32 ? 608 : 768;
  for (const Index m : {1, 2, 3, 4, 5, 10, 15}) {
    check_layer(rig, {.m = m,
                      .n = 13,
                      .k = k,
                      .plan = decoding_plan(width),
                      .b = type,
                      .padding = m % 2,
                      .byte_offset = type == Type::mxfp4 ? 3 : 6,
                      .batch = 2});
  }
  if (is_simulated()) return;
  const Index blocks = 7 * k / format.block_length;
  std::vector<std::byte> bytes(blocks * format.block_bytes);
  for (Index i = 0; i < blocks; ++i) draw_block(type, &bytes[i * format.block_bytes], i);
  for (Index i = 0; i < blocks && type == Type::mxfp4; ++i)
    bytes[i * format.block_bytes] = static_cast<std::byte>(i < 4 ? i : 2 * i % 253);
  check_decoded(rig, decoding_plan(width), type, k, bytes,
                [&, of = type](Index i) { return decode_element(of, bytes.data(), i); });
}

TEST_CASE("decoding knows every code of e4m3, and its NaN") {
  SKIP_IF_CRAMPED();
  SKIP_IF_SIMULATED();
  // Each line has a single code, since a NaN spoils all its sums.
  constexpr Index k = 64;
  HostMatrix lines(Type::e4m3, Layout::dense(256, k));
  for (Index i = 0; i < 256 * k; ++i) lines.bytes.data()[i] = static_cast<std::byte>(i / k);
  check_decoded(Rig(), "decoding:wide_a=0", Type::e4m3, k,
                {lines.bytes.data(), lines.bytes.data() + 256 * k},
                [&](Index i) { return static_cast<float>(lines.at(0, i / k, 0).real()); });
}

TEST_CASE("decoding takes single elements of any k, as A or B, under any scales") {
  SKIP_IF_CRAMPED();
  const Rig rig;
  for (const auto& [m, k] : {std::pair<Index, Index>{1, 7}, {3, 64}, {9, 613}}) {
    const auto with = [&, m = m, k = k](LayerSpec spec) {
      spec.m = m, spec.n = 37, spec.k = k, spec.padding = 3;
      spec.plan = spec.c_by_rows ? "decoding:wide_a=0" : "decoding:wide_a=1";
      check_layer(rig, spec);
    };
    with({.b = Type::f16, .a_along_k = false});
    with({.a = Type::f16, .b = Type::bf16, .c = Type::bf16, .c_by_rows = false});
    if (k < 64) continue;
    with({.a = Type::i8, .b = Type::e5m2, .a_scales = {1, 32}, .b_scales = {4, 96}});
    with({.a = Type::bf16, .b = Type::i8, .b_scales = {1, 128}, .c_by_rows = false});
  }
}

TEST_CASE("decoding takes groups and the whole epilogue, in jobs smaller than any side") {
  SKIP_IF_CRAMPED();
  const Rig rig;
  check_layer(rig, {.m = 40,
                    .n = 53,
                    .k = 1280,
                    .plan = "decoding:wide_a=0,width=4,micro_narrow=3,micro_wide=4,block_narrow=6,"
                            "block_wide=20,chunk_k=256,block_k=256",
                    .a = Type::bf16,
                    .b = Type::q4_k,
                    .offsets = {1, 2, 2, 5, 25, 27, 38},
                    .alpha = 2,
                    .beta = 1,
                    .bias = true,
                    .activation = Activation::relu,
                    .gate = true,
                    .residual = true,
                    .pre_activation = true});
}

}  // namespace
}  // namespace clgemm::test
