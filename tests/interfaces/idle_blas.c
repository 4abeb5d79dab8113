/* Stands where the system's BLAS would, and does nothing: a right result is then the device's. */
#define IDLE(name) \
  void cblas_##name(void) {}

/* clang-format off */
IDLE(sgemm) IDLE(ssymm) IDLE(ssyrk) IDLE(ssyr2k) IDLE(strmm) IDLE(strsm)
IDLE(cgemm) IDLE(chemm) IDLE(cherk) IDLE(cher2k)
