#pragma once

#include "gemm.hpp"
#include "platform/function_ref.hpp"
#include "queue.hpp"
#include "view.hpp"

#include <span>
#include <utility>

namespace clgemm::python {

/// One call from Python: as many calls of one routine as its batch takes, one after another.
class Call {
 public:
  using Routine = platform::FunctionRef<clgemm_status()>;

  Call(const Queue& queue, std::string plan, clgemm_f32_math math);

  const Queue& queue() const { return queue_; }
  void wait_for(std::vector<cl_event> events) { events_ = std::move(events); }

  /// What to pass to the routine. Each of its calls finds them up to date.
  /// A view without a buffer may have the host's `memory` instead.
  const clgemm_matrix* add(View view, std::span<std::byte> memory = {});
  const clgemm_blas_options* options() const { return &options_; }

  /// Returns an event that covers all of it, for the caller to release.
  cl_event enqueue(Routine routine);
  /// For operands in the host's memory. Returns, or throws, only once the device has let go of it.
  void complete(Routine routine);
  /// Completes a large and plain product in tiles, or returns false.
  bool complete_in_tiles(const Gemm& gemm);
  /// Leaves the matrices as for the routine's first call, but moves no array to the device.
  void imagine();

 private:
  static constexpr std::size_t most_views = 10;

  void check_host_memory() const;
  void make_mirrors();

  const Queue& queue_;
  std::string plan_;
  clgemm_blas_options options_;
  std::vector<cl_event> events_;
  std::vector<View> views_;
  std::array<std::span<std::byte>, most_views> memories_;
  std::array<cl::Buffer, most_views> mirrors_;
  std::array<clgemm_matrix, most_views> matrices_;
};

}  // namespace clgemm::python
