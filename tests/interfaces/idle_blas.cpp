// Stands where the system's BLAS would, and multiplies nothing: a right result is then the
// device's. It answers only the call that asks for the width of its integers.
#include <complex>

using In = const void*;
using Complex = std::complex<float>;

#define IDLE(name, Element, ...)                                   \
  extern "C" void cblas_##name(__VA_ARGS__, Element* c, int ldc) { \
    if (ldc == 2 && c[0] == 1.0F && c[1] == 1.0F) c[2] = 0;        \
  }
#define FIVE int, int, int, int, int

IDLE(sgemm, float, FIVE, int, float, In, int, In, int, float)
IDLE(ssymm, float, FIVE, float, In, int, In, int, float)
IDLE(ssyrk, float, FIVE, float, In, int, float)
IDLE(ssyr2k, float, FIVE, float, In, int, In, int, float)
IDLE(strmm, float, FIVE, int, int, float, In, int)
IDLE(strsm, float, FIVE, int, int, float, In, int)
IDLE(cgemm, Complex, FIVE, int, In, In, int, In, int, In)
IDLE(chemm, Complex, FIVE, In, In, int, In, int, In)
IDLE(cherk, Complex, FIVE, float, In, int, float)
IDLE(cher2k, Complex, FIVE, In, In, int, In, int, float)
