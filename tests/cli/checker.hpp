// Products of someone else's making, saved as files for clgemm-cli check.
#pragma once

#include "cli/shell.hpp"
#include "core/text.hpp"

#include <random>

namespace clgemm::test {

inline HostMatrix random_matrix(Type type, const Layout& layout, double scale = 1) {
  std::mt19937_64 engine(layout.rows * 100 + layout.cols);
  HostMatrix matrix(type, layout);
  matrix.generate([&](Index, Index, Index) {
    return scale * (static_cast<double>(engine() >> 11) * 0x1p-52 - 1);
  });
  return matrix;
}

inline HostMatrix as(Type type, const HostMatrix& from, std::optional<Layout> layout = {}) {
  HostMatrix matrix(type, layout.value_or(from.layout));
  matrix.generate([&](Index entry, Index row, Index col) { return from.at(entry, row, col); });
  return matrix;
}

/// Sums in `sums`, from the last term to the first. Only A may be a batch.
inline HostMatrix multiply(const HostMatrix& a, const HostMatrix& b, Type sums) {
  HostMatrix c(sums, Layout::dense(a.layout.rows, b.layout.cols, Order::row_major, a.layout.batch));
  c.generate([&](Index entry, Index row, Index col) {
    Scalar sum = 0;
    for (Index i = a.layout.cols - 1; i >= 0; --i)
      sum = round_to(sums, sum + round_to(sums, a.at(entry, row, i) * b.at(0, i, col)));
    return sum;
  });
  return c;
}

inline HostMatrix spoilt(HostMatrix matrix, Scalar error) {
  matrix.set(0, 1, 2, matrix.at(0, 1, 2) + error);
  return matrix;
}

struct Checker : Shell {
  /// With no OpenCL runtime in sight.
  Outcome check(const std::string& arguments) const {
    return cli("check " + arguments, "env -u OCL_ICD_FILENAMES OCL_ICD_VENDORS=$PWD");
  }

  Json report(const std::string& arguments, int status) const {
    const Outcome outcome = check(arguments + " --json");
    INFO(arguments << '\n' << outcome.out);
    REQUIRE(outcome.status == status);
    return Json::parse(outcome.out);
  }

  Json report_on(const HostMatrix& result, int status, const std::string& flags = "") const {
    save("a.npy", a);
    save("b.npy", b);
    save("c.npy", result);
    return report("a.npy b.npy c.npy " + flags, status);
  }

  void save(const std::string& name, const HostMatrix& matrix,
            const matrix_io::Axes& axes = {}) const {
    matrix_io::write_matrix(folder / name, matrix.view(), axes);
  }

  void dump(const char* name, const HostMatrix& matrix) const {
    write_file(folder / name,
               {reinterpret_cast<const char*>(matrix.bytes.data()), matrix.bytes.size()});
  }

  void print(const char* name, const HostMatrix& matrix, const std::string& pattern) const {
    std::string text;
    for (Index row = 0; row < matrix.layout.rows; ++row) {
      for (Index col = 0; col < matrix.layout.cols; ++col)
        text += formatted(fmt::runtime(pattern + ' '), matrix.at(0, row, col).real());
      text += '\n';
    }
    write_file(folder / name, text);
  }

  void choose(Type type, double scale = 1) {
    a = random_matrix(type, Layout::dense(9, 20), scale);
    b = random_matrix(type, Layout::dense(20, 7), scale);
  }

  HostMatrix a = random_matrix(Type::f32, Layout::dense(9, 20));
  HostMatrix b = random_matrix(Type::f32, Layout::dense(20, 7));
  HostMatrix c = multiply(a, b, Type::f32);
};

}  // namespace clgemm::test
