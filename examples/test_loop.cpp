// Tests a hand-written product, and has its bug explained. It needs no OpenCL device.
#include <clgemm/check.hpp>

#include <algorithm>
#include <iostream>
#include <random>
#include <vector>

constexpr int m = 12, n = 40, k = 30;

/// Unrolled by four, but with no loop for the rest of k.
void multiply(const std::vector<float>& a, const std::vector<float>& b, std::vector<float>& c) {
  for (int i = 0; i < m; ++i)
    for (int j = 0; j < n; ++j)
      for (int p = 0; p + 4 <= k; p += 4)
        for (int q = p; q < p + 4; ++q) c[i * n + j] += a[i * k + q] * b[q * n + j];
}

int main() try {
  std::vector<float> a(std::size_t{m} * k), b(std::size_t{k} * n), c(std::size_t{m} * n);
  std::mt19937 random;
  std::uniform_real_distribution<float> uniform(-1, 1);
  for (auto* all : {&a, &b})
    std::generate(all->begin(), all->end(), [&] { return uniform(random); });
  multiply(a, b, c);

  using clgemm::row_major;
  const auto report = clgemm::check(row_major(a, m, k), row_major(b, k, n), row_major(c, m, n));
  std::cout << report;
  return report.right() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
