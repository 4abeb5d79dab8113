// Seeded problems, and the tools to plant faults in their results. None of it shares code with the
// diagnosis.
#pragma once

#include "core/text.hpp"
#include "diagnosis/examine.hpp"
#include "reference/product.hpp"
#include "support/catch.hpp"

#include <bit>
#include <functional>

namespace clgemm::test {

using diagnosis::Findings;

inline Findings examine(const Product& product, const HostMatrix& result) {
  return diagnosis::examine(product.gemm(), result.view());
}

inline std::string story_of(const Findings& findings) {
  std::string story = formatted("{} wrong elements", findings.verdict.wrong);
  for (const diagnosis::Cause& cause : findings.causes)
    story += formatted("\n{}: {} {}", name_of(cause.id), cause.evidence, cause.advice);
  return story;
}

/// Their ids, in order: "unwritten pattern".
inline std::string causes_of(const Findings& findings) {
  std::vector<std::string_view> ids(findings.causes.size());
  std::ranges::transform(findings.causes, ids.begin(),
                         [](const auto& cause) { return name_of(cause.id); });
  return joined(ids, " ");
}

/// `fact` is a part of the evidence.
inline void check_first_cause(const Findings& findings, std::string_view id,
                              const std::string& fact = "") {
  INFO(story_of(findings));
  const diagnosis::Cause first = findings.causes.empty() ? diagnosis::Cause{} : findings.causes[0];
  CHECK_FALSE(findings.verdict.right());
  CHECK(name_of(first.id) == id);
  CHECK_CONTAINS(first.evidence, fact);
  CHECK_FALSE(first.advice.empty());
}

using Where = std::function<bool(Index entry, Index row, Index col)>;

/// `matrix`, with the elements of `other` in some places.
inline HostMatrix patched(HostMatrix matrix, const HostMatrix& other, const Where& where) {
  matrix.generate([&](Index entry, Index row, Index col) {
    return (where(entry, row, col) ? other : matrix).at(entry, row, col);
  });
  return matrix;
}

inline HostMatrix filled(HostMatrix matrix, Scalar value) {
  matrix.fill(value);
  return matrix;
}

inline HostMatrix garbage_like(HostMatrix matrix, double scale) {
  randomize(matrix, 99, scale);
  return matrix;
}

inline HostMatrix mapped(HostMatrix matrix, const std::function<Scalar(Scalar)>& function) {
  matrix.generate(
      [&](Index entry, Index row, Index col) { return function(matrix.at(entry, row, col)); });
  return matrix;
}

/// What a kernel finds in the matrix's memory if it takes it to have this layout. Beyond it lie 0s.
inline HostMatrix read_as(const HostMatrix& matrix, const Layout& assumed) {
  HostMatrix seen = matrix;
  seen.generate([&](Index entry, Index row, Index col) {
    const Index index = assumed.index(entry, row, col);
    const bool inside = index >= 0 && index < matrix.layout.end();
    return inside ? load_element(matrix.type, matrix.bytes.data(), index) : 0;
  });
  return seen;
}

/// What a kernel leaves in a buffer of 0s if it stores the matrix with this layout.
inline HostMatrix written_as(const HostMatrix& matrix, const Layout& assumed) {
  HostMatrix buffer(matrix.type, matrix.layout);
  for (Index entry = 0; entry < assumed.batch; ++entry) {
    for (Index row = 0; row < assumed.rows; ++row) {
      for (Index col = 0; col < assumed.cols; ++col) {
        if (const Index index = assumed.index(entry, row, col);
            index >= 0 && index < matrix.layout.end())
          store_element(matrix.type, buffer.bytes.data(), index, matrix.at(entry, row, col));
      }
    }
  }
  return buffer;
}

inline Layout other_order(const Layout& at) {
  return Layout::dense(at.rows, at.cols, at.col_stride == 1 ? Order::col_major : Order::row_major,
                       at.batch);
}

inline Scalar to_tf32(Scalar z) {
  const auto part = [](double x) {
    return std::bit_cast<float>((std::bit_cast<std::uint32_t>(static_cast<float>(x)) + 0x1000) &
                                ~0x1fffU);
  };
  return {part(z.real()), part(z.imag())};
}

}  // namespace clgemm::test
