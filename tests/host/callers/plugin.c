/* Calls BLAS with integers of the type INT. Each function without parameters is a step for
 * loader.c, and prints only what is wrong. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef INT
#define INT int
#endif

typedef void Gemm(const char*, const char*, const INT*, const INT*, const INT*, const double*,
                  const double*, const INT*, const double*, const INT*, const double*, double*,
                  const INT*);
Gemm dgemm_;
void cblas_dgemm(int, int, int, INT, INT, INT, double, const double*, INT, const double*, INT,
                 double, double*, INT);

static const double one = 1, zero = 0, a[] = {1, 2, 3, 4}, b[] = {5, 6, 7, 8};

static void* reserve(size_t bytes) {
  return mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

/* The integers end where memory does, and C has only the two pages that are its own. */
static void multiply(Gemm* fortran, INT ldc) {
  const size_t page = sysconf(_SC_PAGESIZE), bytes = ldc * sizeof(double) + 2 * page;
  char *room = reserve(2 * page), *result = reserve(bytes);
  mprotect(room, page, PROT_READ | PROT_WRITE);
  mprotect(result, page, PROT_READ | PROT_WRITE);
  mprotect(result + ldc * sizeof(double) / page * page, page, PROT_READ | PROT_WRITE);
  INT* two = (INT*)(room + page) - 1;
  *two = 2;
  double* c = (double*)result;
  if (fortran != NULL) {
    fortran("N", "N", two, two, two, &one, a, two, b, two, &zero, c, &ldc);
  } else {
    cblas_dgemm(102, 111, 111, 2, 2, 2, 1, a, 2, b, 2, 0, c, ldc);
  }
  if (c[0] != 23 || c[1] != 34 || c[ldc] != 31 || c[ldc + 1] != 46) puts("a wrong product");
  munmap(room, 2 * page);
  munmap(result, bytes);
}

void fortran(void) { multiply(dgemm_, 2); }
void cblas(void) { multiply(NULL, 2); }
void far_fortran(void) { multiply(dgemm_, (INT)((1LL << 32) + 4)); }
void far_cblas(void) { multiply(NULL, (INT)((1LL << 32) + 4)); }

/* If INT is wide, the lower half of m is legal. */
void illegal(void) {
  const INT m = (INT)(sizeof(INT) == 8 ? 2 - (1LL << 32) : -1), two = 2;
  double c[4] = {0};
  dgemm_("N", "N", &m, &two, &two, &one, a, &two, b, &two, &zero, c, &two);
}

/* It ends in a jump, so BLAS returns to this function's caller. */
void forward(const char* op_a, const char* op_b, const INT* m, const INT* n, const INT* k,
             const double* alpha, const double* left, const INT* lda, const double* right,
             const INT* ldb, const double* beta, double* c, const INT* ldc) {
  dgemm_(op_a, op_b, m, n, k, alpha, left, lda, right, ldb, beta, c, ldc);
}

const int integer_bytes = sizeof(INT);

#ifdef OWN_XERBLA
void xerbla_(const char* routine, const INT* position, size_t length) {
  printf("own: %.*s %d\n", (int)length, routine, (int)*position);
}
#endif

#ifdef MULTIPLY_AS
__attribute__((MULTIPLY_AS)) static void unasked(void) { fortran(); }
#endif
