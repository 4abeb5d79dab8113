/* A product of small integers through the host BLAS, which must be exact. */
void sgemm_(const char* trans_a, const char* trans_b, const int* m, const int* n, const int* k,
            const float* alpha, const float* a, const int* lda, const float* b, const int* ldb,
            const float* beta, float* c, const int* ldc);

int main(void) {
  const int size = 2;
  const float one = 1, zero = 0;
  const float a[] = {1, 2, 3, 4}, b[] = {5, 6, 7, 8};
  float c[4] = {0};
  sgemm_("N", "N", &size, &size, &size, &one, a, &size, b, &size, &zero, c, &size);
  return c[0] != 23 || c[1] != 34 || c[2] != 31 || c[3] != 46;
}
