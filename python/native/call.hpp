#pragma once

#include "queue.hpp"
#include "view.hpp"

#include <functional>

namespace clgemm::python {

/// One call from Python: as many calls of one routine as its batch takes, one after another.
class Call {
 public:
  Call(const Queue& queue, std::string plan, clgemm_f32_math math);

  void wait_for(cl_event event);

  /// What to pass to the routine. Each of its calls finds them up to date.
  const clgemm_matrix* add(const View& view);
  const clgemm_blas_options* options() const { return &options_; }

  /// Returns an event that covers all of it, for the caller to release.
  cl_event enqueue(const std::function<clgemm_status()>& routine);
  /// Returns, or throws, only once the device has let go of the operands.
  void complete(const std::function<clgemm_status()>& routine);

 private:
  static constexpr std::size_t most_views = 5;

  const Queue& queue_;
  std::string plan_;
  clgemm_blas_options options_;
  std::vector<cl_event> events_;
  std::vector<const View*> views_;
  std::array<clgemm_matrix, most_views> matrices_{};
};

}  // namespace clgemm::python
