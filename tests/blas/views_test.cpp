// The views of <clgemm/blas.hpp>, in the oldest standard that it promises.
#include <clgemm/blas.hpp>

#include "support/catch.hpp"

extern "C" clgemm_matrix upper_band_from_c(int64_t n, int64_t above);

namespace clgemm {
namespace {

std::int64_t index_of(const Matrix& view, std::int64_t row, std::int64_t col) {
  return view.offset + row * view.row_stride + col * view.col_stride;
}

TEST_CASE("a vector with a negative increment starts at the far end") {
  const Matrix x = vector_view<float>(nullptr, 4, -3).shifted(1);
  CHECK(index_of(x, 0, 0) == 10);
  CHECK(index_of(x, 3, 0) == 1);
  CHECK(x.batched(2).batch_stride == 12);
  CHECK(vector_view<float>(nullptr, 0, -3).offset == 0);
}

TEST_CASE("a band lies where BLAS puts it") {
  const Matrix by_columns = col_major_banded(nullptr, Type::f32, 5, 4, 2, 1, 6);
  const Matrix by_rows = row_major_banded(nullptr, Type::f32, 5, 4, 2, 1);
  for (std::int64_t row = 0; row < 5; ++row) {
    for (std::int64_t col = 0; col < 4; ++col) {
      CHECK(index_of(by_columns, row, col) == 6 * col + (1 + row - col));
      CHECK(index_of(by_rows, row, col) == 4 * row + (2 + col - row));
    }
  }
  CHECK(by_columns.batch_stride == 24);
  CHECK(by_rows.batch_stride == 20);
  CHECK(by_columns.below == 2);
  CHECK(by_columns.above == 1);
}

TEST_CASE("a transpose exchanges the triangles and the sides of a band, in C as in C++") {
  const Matrix upper = upper_band_from_c(5, 2);
  for (const Matrix& lower : {upper.transposed(), Matrix(clgemm_transposed(upper))}) {
    CHECK(lower.flags == (CLGEMM_BANDED | CLGEMM_LOWER));
    CHECK(lower.below == 2);
    CHECK(lower.above == 0);
    CHECK(index_of(lower, 3, 1) == index_of(upper, 1, 3));
  }
  const Matrix packed = col_major_packed(nullptr, Type::c32, 4).lower().unit_diagonal().adjoint();
  CHECK(packed.flags == (CLGEMM_PACKED | CLGEMM_UPPER | CLGEMM_UNIT_DIAGONAL | CLGEMM_CONJUGATE));
  CHECK(packed.row_stride == 0);
  CHECK(packed.col_stride == 1);
  CHECK(packed.batch_stride == 10);
  CHECK(upper.lower().flags == (CLGEMM_BANDED | CLGEMM_LOWER));
}

TEST_CASE("a triangle or a band has blocks only on its diagonal, and a packed matrix none") {
  const Matrix band = upper_band_from_c(5, 2);
  CHECK(index_of(band.block(1, 1, 3, 3), 0, 2) == index_of(band, 1, 3));
  CHECK_THROWS_AS(band.block(0, 1, 2, 2), Error);
  CHECK_THROWS_AS(row_major<float>(nullptr, 4, 4).lower().block(2, 0, 2, 2), Error);
  CHECK_THROWS_AS(row_major_packed(nullptr, Type::f32, 4).lower().block(0, 0, 2, 2), Error);
}

}  // namespace
}  // namespace clgemm
