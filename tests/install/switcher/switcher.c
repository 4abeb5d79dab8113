/* A program's own macros may be the letters of the precisions. */
#define D 64
#define Z (1 << 4)

#include <clBLAS.h>
#include <clblast_c.h>

int main(void) {
  if (CLBlastDscal(D, 2, NULL, 0, 1, NULL, NULL) != CLBlastInvalidCommandQueue) return 1;
  return clblasZdscal(Z, 2, NULL, 0, 1, 0, NULL, 0, NULL, NULL) == clblasSuccess;
}
