// A product as models have them, on the host and on random values.
#pragma once

#include "core/arithmetic.hpp"
#include "reference/gemm.hpp"

#include <random>
#include <utility>

namespace clgemm::test {

/// So many lines of a matrix share a scale, over so many steps of k. 0 stands for all.
struct Sharing {
  Index lines = 0, steps = 0;
};

struct CodedSpec {
  Type a = Type::f32, b = Type::f32, c = Type::f32;
  Index m = 24, n = 40, k = 512;
  Sharing a_scales = {}, b_scales = {};
  std::vector<Index> offsets = {};
  double beta = 0;
  bool bias = false, gate = false, residual = false;
  Activation activation = Activation::none;
};

/// B and its scales are kept as weights are, with a row for each column of C.
class Coded {
 public:
  explicit Coded(CodedSpec wanted) : spec(std::move(wanted)) {
    const Index entries = spec.offsets.empty() ? 1 : std::ssize(spec.offsets) - 1;
    a = draw(spec.a, spec.m, spec.k);
    b = draw(spec.b, spec.n, spec.k, entries);
    a_scales = draw_scales(a.layout, spec.a_scales);
    b_scales = draw_scales(b.layout, spec.b_scales);
    for (HostMatrix* matrix : {&c, &gate, &residual}) *matrix = draw(spec.c, spec.m, spec.n);
    bias = draw(Type::f32, 1, spec.n, entries);
  }

  reference::Gemm gemm() const {
    reference::Gemm gemm{.a = a.view(),
                         .b = b.view().transposed(),
                         .beta = spec.beta,
                         .c = c.view(),
                         .activation = spec.activation,
                         .offsets = spec.offsets};
    if (spec.bias) gemm.bias = bias.view();
    if (spec.gate) gemm.gate = gate.view();
    if (spec.residual) gemm.residual = residual.view();
    if (takes_scales(spec.a))
      gemm.a_scales = {a_scales.view(), spec.a_scales.lines, spec.a_scales.steps};
    if (takes_scales(spec.b))
      gemm.b_scales = {b_scales.view().transposed(), spec.b_scales.steps, spec.b_scales.lines};
    return gemm;
  }

  double a_at(Index row, Index p) const { return value_of(a, a_scales, spec.a_scales, 0, row, p); }
  double b_at(Index group, Index p, Index col) const {
    return value_of(b, b_scales, spec.b_scales, group, col, p);
  }

  /// What a kernel leaves whose sums are sum(group, row, col). It shares no code with the
  /// reference.
  HostMatrix result_of(const std::function<double(Index, Index, Index)>& sum) const {
    const std::vector<Index> ends =
        spec.offsets.empty() ? std::vector{Index{0}, spec.m} : spec.offsets;
    HostMatrix result = c;
    for (Index group = 0; group + 1 < std::ssize(ends); ++group) {
      for (Index row = ends[group]; row < ends[group + 1]; ++row) {
        for (Index col = 0; col < spec.n; ++col) {
          double x = sum(group, row, col) + spec.beta * c.at(0, row, col).real();
          if (spec.bias) x += bias.at(group, 0, col).real();
          x = reference::activate(spec.activation, x);
          if (spec.gate) x *= gate.at(0, row, col).real();
          result.set(0, row, col, x + (spec.residual ? residual.at(0, row, col).real() : 0));
        }
      }
    }
    return result;
  }

  /// Likewise for a kernel that sums in f32, and takes A and B for a(row, p) and b(group, p, col).
  HostMatrix result_of(const std::function<double(Index, Index)>& of_a,
                       const std::function<double(Index, Index, Index)>& of_b) const {
    HostMatrix left(Type::f32, a.layout), right(Type::f32, b.layout);
    left.generate([&](Index, Index row, Index p) { return of_a(row, p); });
    right.generate([&](Index group, Index col, Index p) { return of_b(group, p, col); });
    return result_of([&](Index group, Index row, Index col) {
      float sum = 0;
      for (Index p = 0; p < spec.k; ++p)
        sum += static_cast<float>(left.at(0, row, p).real() * right.at(group, col, p).real());
      return sum;
    });
  }
  HostMatrix with_weights(const std::function<double(Index, Index, Index)>& of_b) const {
    return result_of([&](Index row, Index p) { return a_at(row, p); }, of_b);
  }
  HostMatrix result() const {
    return with_weights([&](Index group, Index p, Index col) { return b_at(group, p, col); });
  }

  /// As Hopper's tensor cores sum fp8, if their sums move to f32 every `depth` terms.
  HostMatrix with_short_sums(Index depth) const {
    return result_of([&](Index group, Index row, Index col) {
      double total = 0, sum = 0;
      for (Index first = 0; first < spec.k; first += 32) {
        std::vector<double> terms{sum};
        int exponent = std::ilogb(sum);
        for (Index p = first; p < std::min(first + 32, spec.k); ++p) {
          const double x = a.at(0, row, p).real(), y = b.at(group, col, p).real();
          terms.push_back(x * y);
          if (x * y != 0)
            exponent = std::max(exponent, exponent_of(x, spec.a) + exponent_of(y, spec.b));
        }
        const double step = std::ldexp(1.0, std::max(exponent, -99) - 13);
        sum = 0;
        for (const double term : terms) sum += step * std::trunc(term / step);
        if ((first + 32) % depth == 0) total += std::exchange(sum, 0);
      }
      return (total + sum) * a_scales.at(0, 0, 0).real() * b_scales.at(group, 0, 0).real();
    });
  }

  CodedSpec spec;
  HostMatrix a, b, c, a_scales, b_scales, bias, gate, residual;

 private:
  static int exponent_of(double x, Type fp8) {
    return std::max(std::ilogb(x), fp8 == Type::e4m3 ? -6 : -14);
  }
  static Index block_at(Index place, Index length) { return length == 0 ? 0 : place / length; }

  static double value_of(const HostMatrix& codes, const HostMatrix& scales, Sharing by, Index entry,
                         Index line, Index p) {
    const double code = codes.at(entry, line, p).real();
    if (!takes_scales(codes.type)) return code;
    return code * scales.at(entry, block_at(line, by.lines), block_at(p, by.steps)).real();
  }

  double uniform() { return static_cast<double>(random_() >> 11) * 0x1p-52 - 1; }

  HostMatrix draw(Type type, Index rows, Index cols, Index batch = 1) {
    HostMatrix matrix(type, Layout::dense(rows, cols, Order::row_major, batch));
    if (!has_blocks(type)) {
      const double largest = type == Type::i8 ? 127 : 1;
      matrix.generate(
          [&](Index, Index, Index) { return largest * uniform() * std::abs(uniform()); });
      return matrix;
    }
    for (std::byte& byte : matrix.bytes) byte = static_cast<std::byte>(random_());
    for (Index first = 0; first < std::ssize(matrix.bytes); first += size_of(type)) {
      std::byte* block = matrix.bytes.data() + first;
      const auto put = [&](int byte, double size) {
        store_element(Type::f16, block + byte, 0, size * (1.5 + uniform()));
      };
      if (type == Type::mxfp4) {
        block[0] = static_cast<std::byte>(122 + random_() % 4);
      } else if (type == Type::q4_k || type == Type::q5_k) {
        put(0, 0.002), put(2, 0.015);
      } else {
        put(type == Type::q6_k ? 208 : 0, type == Type::q4_0   ? 0.1
                                          : type == Type::q8_0 ? 0.005
                                                               : 0.0003);
      }
    }
    return matrix;
  }

  HostMatrix draw_scales(const Layout& of, Sharing by) {
    HostMatrix scales(
        Type::f32, Layout::dense(block_at(of.rows - 1, by.lines) + 1,
                                 block_at(of.cols - 1, by.steps) + 1, Order::row_major, of.batch));
    scales.generate([&](Index, Index, Index) { return 0.3 + 0.2 * uniform(); });
    return scales;
  }

  std::mt19937_64 random_;
};

}  // namespace clgemm::test
