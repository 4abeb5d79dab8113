/* A BLAS of one routine, with integers of the type INT, which prints its MARK when it multiplies
 * squares. As in the reference, CBLAS calls the Fortran name, and errors go to xerbla_. */
#include <stddef.h>
#include <stdio.h>
#include <unistd.h>

#ifndef INT
#define INT int
#define MARK "?"
#endif

void xerbla_(const char* routine, const INT* position, size_t length) {
  printf("%s: %.*s %d\n", MARK, (int)length, routine, (int)*position);
}

void dgemm_(const char* op_a, const char* op_b, const INT* m, const INT* n, const INT* k,
            const double* alpha, const double* a, const INT* lda, const double* b, const INT* ldb,
            const double* beta, double* c, const INT* ldc) {
  const INT position = *op_a != 'N' ? 1 : *op_b != 'N' ? 2 : *m < 0 ? 3 : 0;
  if (position != 0) {
    xerbla_("DGEMM ", &position, 6);
    return;
  }
  if (*m == *n) (void)!write(STDOUT_FILENO, MARK "\n", sizeof MARK); /* A fork copies no buffer. */
#ifdef IDLE
  return;
#endif
  for (INT col = 0; col < *n; ++col) {
    for (INT row = 0; row < *m; ++row) {
      double sum = 0;
      for (INT p = 0; p < *k; ++p) sum += a[row + p * *lda] * b[p + col * *ldb];
      c[row + col * *ldc] = *alpha * sum + *beta * c[row + col * *ldc];
    }
  }
}

void cblas_dgemm(int order, int op_a, int op_b, INT m, INT n, INT k, double alpha, const double* a,
                 INT lda, const double* b, INT ldb, double beta, double* c, INT ldc) {
  dgemm_(order == 102 && op_a == 111 ? "N" : "?", op_b == 111 ? "N" : "?", &m, &n, &k, &alpha, a,
         &lda, b, &ldb, &beta, c, &ldc);
}
