/* <clgemm/blas.h> as a C99 program sees it. */
#include <clgemm/blas.h>

clgemm_matrix upper_band_from_c(int64_t n, int64_t above) {
  clgemm_matrix view = clgemm_col_major_banded(NULL, CLGEMM_F32, n, n, 0, above, 0);
  view.flags |= CLGEMM_UPPER;
  return view;
}
