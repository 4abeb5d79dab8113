// The converting copy, against the host's own decoding and rounding.
#include "core/text.hpp"
#include "harness.hpp"
#include "support/catch.hpp"

#include <clgemm/blas.hpp>

#include <cmath>
#include <cstring>
#include <random>

namespace clgemm::test {
namespace {

/// With NaN in every gap.
Operand operand_on(const Rig& rig, Type type, const Layout& layout, const auto& value) {
  Operand operand{HostMatrix(type, layout)};
  operand.host.fill({not_a_number, not_a_number});
  operand.host.generate(value);
  Bytes& bytes = operand.host.bytes;
  operand.buffer = cl::Buffer(rig.context, CL_MEM_COPY_HOST_PTR, bytes.size(), bytes.data());
  return operand;
}

Operand row_on(const Rig& rig, Type type, const std::vector<double>& values) {
  return operand_on(rig, type, Layout::dense(1, std::ssize(values)),
                    [&](Index, Index, Index col) { return values[col]; });
}

struct Copy {
  Type type;
  Layout layout;
  std::string style = "groups";
  std::optional<Scales> from_scales = {}, to_scales = {};
};

/// The result must be `wanted`, rounded, with the sign of each 0; and its gaps must stay.
void check_copy(const Rig& rig, const Matrix& from, const Copy& copy, const auto& wanted) {
  INFO(name_of(static_cast<Type>(from.type)) << " to " << name_of(copy.type) << ", " << copy.style);
  const Operand to = operand_on(rig, copy.type, copy.layout, [](Index, Index, Index) { return 3; });
  convert(rig.handle, from, copy.from_scales, to.view(), copy.to_scales, {.plan = copy.style});
  HostMatrix got = to.host;
  rig.queue.enqueueReadBuffer(to.buffer, CL_TRUE, 0, got.bytes.size(), got.bytes.data());
  std::string wrong;
  got.generate([&](Index entry, Index row, Index col) {
    const Scalar x = got.at(entry, row, col), y = round_to(copy.type, wanted(entry, row, col));
    const bool is_right = std::isnan(y.real())
                              ? std::isnan(x.real())
                              : x == y && std::signbit(x.real()) == std::signbit(y.real());
    if (!is_right && wrong.empty())
      wrong = formatted("({}, {}) of entry {} is {}, not {}", row, col, entry, x.real(), y.real());
    return 3;
  });
  CHECK_EMPTY(wrong);
  CHECK(std::memcmp(got.bytes.data(), to.host.bytes.data(), got.bytes.size()) == 0);
  CHECK(rig.handle.reports().empty());
}

bool keeps_subnormals(const Rig& rig) {
  return (rig.device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_DENORM) != 0;
}

TEST_CASE("convert decodes any bytes of blocks, fp8 and i8 to the bit") {
  const Rig rig;
  const Type type = GENERATE(Type::q4_0, Type::q8_0, Type::q4_k, Type::q5_k, Type::q6_k,
                             Type::mxfp4, Type::e4m3, Type::e5m2, Type::i8);
  Operand from{HostMatrix(type, Layout::dense(9, 1280))};
  const std::span bytes(reinterpret_cast<std::uint8_t*>(from.host.bytes.data()),
                        from.host.bytes.size());
  std::ranges::generate(bytes, std::mt19937(size_of(type)));
  // These are the scales of the first blocks: 0, subnormal, infinite and NaN.
  std::size_t at = type == Type::q6_k ? 208 : 0;
  for (const std::uint16_t scale : {0x0000, 0x0001, 0x83ff, 0x7c00, 0x7e00}) {
    std::memcpy(&bytes[at], &scale, sizeof scale);
    at += size_of(type);
  }
  if (type == Type::mxfp4 && !keeps_subnormals(rig))
    for (at = 0; at < bytes.size(); at += size_of(type)) bytes[at] |= 2;
  from.buffer = cl::Buffer(rig.context, CL_MEM_COPY_HOST_PTR, bytes.size(), bytes.data());
  const auto decoded = [&](auto... place) { return from.host.at(place...); };
  check_copy(rig, from.view(), {Type::f32, from.host.layout}, decoded);
  if (sweep_factor() > 1 || type == Type::q4_k)
    check_copy(rig, from.view(), {Type::bf16, Layout::dense(9, 1280, Order::col_major), "threads"},
               decoded);
}

TEST_CASE("convert rounds once, to nearest and ties to even") {
  const Rig rig;
  const Type source = rig.supports(Type::f64) ? Type::f64 : Type::f32;
  const Type type = GENERATE(Type::e4m3, Type::e5m2, Type::f16, Type::bf16, Type::i8);
  // Each number, each tie, and what f32 cannot tell from a tie.
  std::vector<double> values{not_a_number, infinity, -infinity, 1e30, 464, 465, 61440, 65520};
  for (int code = 0; code < 1 << 8 * size_of(type); code += size_of(type) == 1 ? 1 : 37) {
    const auto value_of = [&](int bits) { return load_element(type, &bits, 0).real(); };
    const double tie = (value_of(code) + value_of(code + 1)) / 2;
    if (keeps_subnormals(rig) || !(std::abs(tie) < 0x1p-125))
      values.insert(values.end(), {value_of(code), tie, tie * (1 + 0x1p-40), tie * (1 - 0x1p-40)});
  }
  const Operand from = row_on(rig, source, values);
  check_copy(rig, from.view(), {type, from.host.layout}, [&](auto... place) {
    const double x = from.host.at(place...).real();
    return type != Type::i8 ? x : std::isnan(x) ? 0 : std::clamp(x, -128.0, 127.0);
  });
}

TEST_CASE("convert rounds large integers once") {
  const Rig rig;
  const double tie = 0x1p30 + 0x1p22;
  const Operand from = row_on(rig, Type::i32, {tie - 1, tie, tie + 1, -tie - 1, INT32_MIN, 257});
  check_copy(rig, from.view(), {Type::bf16, from.host.layout},
             [&](auto... place) { return from.host.at(place...); });
}

TEST_CASE("convert applies scales at both ends, through any strides and batches") {
  const Rig rig;
  const std::string style = EACH_STYLE();
  const auto small = [](Index entry, Index row, Index col) {
    return static_cast<double>((entry + 3 * row + 5 * col) % 15 + 1);
  };
  // One matrix, which runs backwards, serves both entries.
  const Operand from = operand_on(rig, Type::e4m3, {21, 70, 150, -2, 140}, small);
  const Operand factors = operand_on(rig, Type::f32, {7, 14, 15, 1, 1, 2, 200}, small);
  const Operand divisors = operand_on(rig, Type::f32, {1, 70, 0, 1}, small);
  check_copy(rig, from.view(),
             {Type::i8,
              {21, 70, 1, 23, 3, 2, 23 * 70L},
              style,
              Scales(factors.view(), 3, 5),
              Scales(divisors.view())},
             [&](Index entry, Index row, Index col) {
               const Scalar x =
                   from.host.at(0, row, col) * factors.host.at(entry, row / 3, col / 5);
               return std::min(x.real() / divisors.host.at(0, 0, col).real(), 127.0);
             });
}

TEST_CASE("quantising to fp8 saturates, and keeps NaN") {
  const Rig rig;
  const Operand from = row_on(rig, Type::bf16, {1344, 1500, -1e30, infinity, not_a_number, -0.0});
  const Operand scale = row_on(rig, Type::f32, {3});
  // The one row serves all.
  check_copy(rig, from.view(), {Type::e4m3, Layout::dense(4, 6), "groups", {}, scale.view()},
             [](Index, Index, Index col) {
               return std::array{448.0, 448.0, -448.0, 448.0, not_a_number, -0.0}.at(col);
             });
}

TEST_CASE("convert takes complex numbers to either precision, and conjugates") {
  const Rig rig;
  SKIP_UNLESS_SUPPORTED(rig, Type::c64);
  const bool narrows = GENERATE(true, false);
  Operand from = operand_on(
      rig, narrows ? Type::c64 : Type::c32, {5, 37, 39, 1, 1}, [](Index, Index row, Index col) {
        return Scalar(0.1 * static_cast<double>(row), static_cast<double>(col));
      });
  from.conjugate = narrows;
  check_copy(rig, from.view(), {narrows ? Type::c32 : Type::c64, {5, 37, 39, 1, 1}, "threads"},
             [&](auto... place) {
               return narrows ? std::conj(from.host.at(place...)) : from.host.at(place...);
             });
}

TEST_CASE("convert says what is wrong with a call") {
  const Rig rig;
  const cl::Buffer first(rig.context, CL_MEM_READ_WRITE, 1024),
      second(rig.context, CL_MEM_READ_WRITE, 1024);
  const auto from = [&](Type type, Index rows = 4, Index cols = 64) {
    return row_major(first, type, rows, cols);
  };
  const auto to = [&](Type type) { return row_major(second, type, 4, 64); };
  const auto refusal = [&](const Matrix& x, const Matrix& y, const std::optional<Scales>& s = {}) {
    return std::string(error_of([&] { convert(rig.handle, x, s, y, std::nullopt); }).what());
  };
  const Matrix fp8 = from(Type::e4m3), plain = to(Type::f32);
  CHECK_CONTAINS(refusal(fp8, to(Type::q4_0)), "to: its type is q4_0, which can be read but not");
  CHECK_CONTAINS(refusal(fp8, to(Type::c32)), "both must be real or both complex");
  CHECK_CONTAINS(refusal(from(Type::q4_k), plain), "q4_k comes in blocks of 256");
  CHECK_CONTAINS(refusal(from(Type::f16, 3), plain), "must be 3 x 64 to match from");
  CHECK_CONTAINS(refusal(plain, to(Type::f16)), "shares memory with from");
  CHECK_CONTAINS(refusal(from(Type::f16), plain, from(Type::f32, 1, 1)), "only fp8 and i8 take");
  CHECK_CONTAINS(refusal(fp8, plain, from(Type::f16, 1, 1)), "must be f32");
  CHECK_CONTAINS(refusal(fp8, plain, from(Type::f32, 4, 2)), "without block_cols, they need 1 or");
  CHECK_CONTAINS(refusal(fp8, plain, Scales(from(Type::f32, 4, 2), 0, 16)), "blocks of 16 need 4");
  CHECK_CONTAINS(refusal(fp8, plain, Scales(from(Type::f32, 4, 2), -1)), "block_rows is -1");
  Matrix beyond = from(Type::f32, 4, 1);
  beyond.offset = 254;
  CHECK_CONTAINS(refusal(fp8, plain, beyond), "from's scales: ");
}

}  // namespace
}  // namespace clgemm::test
