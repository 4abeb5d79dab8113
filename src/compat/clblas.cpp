// libclBLAS.so
#include "compat/adapters.hpp"
#include "compat/registry.hpp"

#include <clBLAS.h>
#include <clBLAS.version.h>

#include <atomic>
#include <string_view>

using namespace clgemm::compat;

namespace {

std::atomic<bool> is_set_up = false;

Layout the(clblasOrder order) { return counted<Layout>(order, clblasRowMajor); }
Op the(clblasTranspose op) { return counted<Op>(op, clblasNoTrans, 3); }
Triangle the(clblasUplo uplo) { return counted<Triangle>(uplo, clblasUpper); }
Side the(clblasSide side) { return counted<Side>(side, clblasLeft); }
Diagonal the(clblasDiag diag) {
  return counted<bool>(diag, clblasUnit) ? Diagonal::stored : Diagonal::unit;
}

Call call_on(std::string_view routine, clgemm_type type, CLBLAS_QUEUES) {
  // clBLAS's GEMM does not check, so programs that use nothing else may never have set up.
  require(is_set_up || routine == "Gemm", clblasNotInitialized);
  require(queue_count != 0 && queues != nullptr, clblasInvalidValue);
  require(queues[0] != nullptr, clblasInvalidCommandQueue);
  require(wait_count == 0 || wait_for != nullptr, clblasInvalidEventWaitList);
  return {Dialect::clblas, type, queues[0], {wait_for, wait_count}, events};
}

/// The first queue does all the work, so its event stands for the others too.
clblasStatus concluded(int status, cl_uint queue_count, cl_event* events) {
  if (status == no_double_precision) return clblasInvalidDevice;
  if (status == unknown_error) return clblasInvalidOperation;
  for (cl_uint i = 1; status == clblasSuccess && events != nullptr && i < queue_count; ++i)
    clRetainEvent(events[i] = events[0]);
  return static_cast<clblasStatus>(status);
}

}  // namespace

clblasStatus clblasGetVersion(cl_uint* major, cl_uint* minor, cl_uint* patch) {
  if (major == nullptr || minor == nullptr || patch == nullptr) return clblasInvalidValue;
  *major = clblasVersionMajor;
  *minor = clblasVersionMinor;
  *patch = clblasVersionPatch;
  return clblasSuccess;
}

clblasStatus clblasSetup() {
  is_set_up = true;
  return clblasSuccess;
}

void clblasTeardown() {
  is_set_up = false;
  guarded<int>(forget_handles);
}

#define RESULT(v, name) \
  Place { v##_buffer, v##_offset, Name::name }
#define DEFINE(P, Routine, name, ...)                                                     \
  clblasStatus clblas##name(__VA_ARGS__, CLBLAS_QUEUES) {                                 \
    const int status = guarded<int>([&] {                                                 \
      const Call call =                                                                   \
          call_on(#Routine, type_##P, queue_count, queues, wait_count, wait_for, events); \
      ADAPT_##Routine;                                                                    \
    });                                                                                   \
    return concluded(status, queue_count, events);                                        \
  }
CLBLAS_ROUTINES(DEFINE)
