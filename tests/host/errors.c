/* A program with a handler of its own for BLAS's errors, linked with no BLAS but ours. */
#include <stddef.h>
#include <stdio.h>

void dgemm_(const char* op_a, const char* op_b, const int* m, const int* n, const int* k,
            const double* alpha, const double* a, const int* lda, const double* b, const int* ldb,
            const double* beta, double* c, const int* ldc);

void xerbla_(const char* routine, const int* position, size_t length) {
  (void)length;
  printf("[%.6s] %d\n", routine, *position);
}

int main(void) {
  const int minus_one = -1, one = 1, two = 2;
  const double alpha = 1, beta = 0, a[] = {1, 2}, b[] = {3, 4};
  double c = 0;
  dgemm_("no transpose", "n", &one, &one, &two, &alpha, a, &one, b, &two, &beta, &c, &one);
  printf("%g\n", c);
  c = 7;
  dgemm_("/", "N", &one, &one, &two, &alpha, a, &one, b, &two, &beta, &c, &one);
  dgemm_("N", "N", &one, &minus_one, &two, &alpha, a, &one, b, &two, &beta, &c, &one);
  dgemm_("N", "N", &one, &one, &two, &alpha, a, &one, b, &one, &beta, &c, &one);
  printf("%g\n", c);
  return 0;
}
