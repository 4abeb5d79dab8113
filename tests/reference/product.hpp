// Seeded products, and a stand-in for a kernel that computes them in the type of the sums.
#pragma once

#include "reference/verify.hpp"

#include <cmath>
#include <limits>
#include <random>

namespace clgemm::test {

inline constexpr std::array floating_types{Type::f32, Type::f64, Type::c32,
                                           Type::c64, Type::f16, Type::bf16};
inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// Both parts uniform between -scale and scale.
inline void randomize(HostMatrix& matrix, std::uint64_t seed, double scale = 1) {
  std::mt19937_64 random(seed);
  const auto next = [&] { return scale * (0x1p-52 * static_cast<double>(random() >> 11) - 1); };
  matrix.generate([&](Index, Index, Index) { return Scalar{next(), next()}; });
}

/// One of the many right ways to compute a product.
struct Kernel {
  Index block = 0;  ///< C gains alpha times the sum of this many terms at a time; 0 for all.
  bool fused = false;
  bool flushes = false;  ///< Subnormals are read and written as 0.
};

struct Product {
  HostMatrix a, b, c;
  Scalar alpha = 1, beta = 0;
  std::optional<HostMatrix> bias;
  Activation activation = Activation::none;
  F32Math math = F32Math::strict;

  Product(Type type, Index m, Index n, Index k, Index batch = 1, Order order = Order::row_major)
      : a(type, Layout::dense(m, k, order, batch)),
        b(type, Layout::dense(k, n, order, batch)),
        c(type, Layout::dense(m, n, order, batch)) {
    randomize(a, 1);
    randomize(b, 2);
    randomize(c, 3);
  }

  reference::Gemm gemm() const {
    const auto bias_view = bias ? std::optional(bias->view()) : std::nullopt;
    return {alpha, a.view(), b.view(), beta, c.view(), bias_view, activation, math};
  }
  HostMatrix compute() const { return reference::compute(gemm()); }
  reference::Verdict verify(const HostMatrix& result) const {
    return reference::verify(gemm(), result.view());
  }

  /// Without the bias or the activation.
  HostMatrix run(const Kernel& kernel = {}) const {
    HostMatrix result = c;
    result.generate([&](Index entry, Index row, Index col) {
      return is_double(c.type) ? element<double>(kernel, entry, row, col)
                               : element<float>(kernel, entry, row, col);
    });
    return result;
  }

 private:
  template <class Real>
  Scalar element(const Kernel& kernel, Index entry, Index row, Index col) const {
    const auto flush = [&](double wide) {
      const auto x = static_cast<Real>(wide);
      return kernel.flushes && std::abs(x) < std::numeric_limits<Real>::min() ? 0 : x;
    };
    const auto real_mad = [&](double x, double y, double z) -> double {
      return flush(kernel.fused ? std::fma(flush(x), flush(y), flush(z))
                                : flush(flush(x) * flush(y)) + flush(z));
    };
    const auto mad = [&](Scalar x, Scalar y, Scalar z) -> Scalar {
      const double real = real_mad(x.real(), y.real(), z.real());
      if (!is_complex(c.type)) return real;
      return {real_mad(-x.imag(), y.imag(), real),
              real_mad(x.imag(), y.real(), real_mad(x.real(), y.imag(), z.imag()))};
    };

    const Index k = a.layout.cols, block = kernel.block > 0 ? kernel.block : k;
    Scalar total = beta == 0.0 ? 0 : mad(beta, c.at(entry, row, col), 0);
    for (Index first = 0; first < k; first += block) {
      Scalar sum = 0;
      for (Index l = first; l < std::min(k, first + block); ++l)
        sum = mad(a.at(entry, row, l), b.at(entry, l, col), sum);
      total = mad(alpha, sum, total);
    }
    return total;
  }
};

inline void add_to(HostMatrix& matrix, Index entry, Index row, Index col, Scalar error) {
  matrix.set(entry, row, col, matrix.at(entry, row, col) + error);
}

}  // namespace clgemm::test
