// The ways into the library behind one signature, so that a case is written once for all of them.
#pragma once

#include "exercise/exercise.hpp"
#include "support/rig.hpp"

namespace clgemm::test {

/// A refusal is thrown as the Error that the native interface would throw.
struct Interface {
  enum Kind { native, clblast, clblas, host };

  bool is_drop_in() const { return kind == clblast || kind == clblas; }
  /// Whether it has strided batches of GEMM, and f16.
  bool goes_beyond_blas() const { return kind == native || kind == clblast; }

  /// The nearest call that it has, if any: a Hermitian one is complex, say.
  std::optional<exercise::Spec> fitted(exercise::Spec spec) const;

  /// The views must be ones that BLAS can describe. The host BLAS takes no events.
  void gemm(const Rig& rig, Scalar alpha, const Matrix& a, const Matrix& b, Scalar beta,
            const Matrix& c, const BlasOptions& events = {}) const;
  void enqueue(const Rig& rig, Product& product, const BlasOptions& events = {}) const;
  void enqueue(const Rig& rig, exercise::Exercise& call, BlasOptions events = {}) const;

  /// Enqueues, and checks that the result is right and that no program failed.
  HostMatrix run(const Rig& rig, Product& product) const;
  std::vector<HostMatrix> run(const Rig& rig, exercise::Exercise& call) const;
  void run(const Rig& rig, const Spec& spec) const;

  /// The one that serves the rig's queue. The host BLAS keeps its own out of reach.
  clgemm_handle handle(const Rig& rig) const;
  Statistics statistics(const Rig& rig) const;

  Kind kind = native;
  std::string plan = {};  ///< Only the native interface can force one.
};

std::ostream& operator<<(std::ostream& out, const Interface& way);

using Interfaces = std::vector<Interface>;

inline const Interfaces drop_ins{{Interface::clblast}, {Interface::clblas}};
/// Those that run on the caller's queue.
inline const Interfaces queued{{Interface::native}, {Interface::clblast}, {Interface::clblas}};
inline const Interfaces all_interfaces{
    {Interface::native}, {Interface::clblast}, {Interface::clblas}, {Interface::host}};

/// Has the drop-ins let go of their queues and contexts.
void clear_drop_ins();

/// cblas_sgemm() on column-major memory, with alpha = 1 and beta = 0.
void multiply_on_host(int m, int n, int k, const float* a, int lda, const float* b, int ldb,
                      float* c, int ldc);

}  // namespace clgemm::test
