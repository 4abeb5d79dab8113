/* clBLAS's complex numbers. */
#ifndef CLBLAS_COMPLEX_H_
#define CLBLAS_COMPLEX_H_

#ifdef __APPLE__
#include <OpenCL/cl.h>
#else
#include <CL/cl.h>
#endif

#define CLBLAS_COMPLEX(Name, name, R)              \
  typedef cl_##R##2 Name;                          \
  static __inline Name name(R real, R imaginary) { \
    const Name number = {{real, imaginary}};       \
    return number;                                 \
  }
CLBLAS_COMPLEX(FloatComplex, floatComplex, float)
CLBLAS_COMPLEX(DoubleComplex, doubleComplex, double)
#undef CLBLAS_COMPLEX

#define CREAL(number) ((number).s[0])
#define CIMAG(number) ((number).s[1])

#endif /* CLBLAS_COMPLEX_H_ */
