// What each exported routine beyond GEMM does around its body.
#pragma once

#include "api/arguments.hpp"
#include "blas/steps.hpp"

#include <clgemm/blas.h>

namespace clgemm::api {

/// Reads a call's views, and remembers them for its line in the log.
class Views {
 public:
  runtime::View operator()(const clgemm_matrix* matrix, const char* name) {
    return seen_.emplace_back(read_view(matrix, name));
  }
  const std::vector<runtime::View>& seen() const { return seen_; }

 private:
  std::vector<runtime::View> seen_;
};

/// Reads the options, runs the body, logs the call and turns an exception into a status.
clgemm_status run_routine(std::string_view name, clgemm_handle handle,
                          const clgemm_blas_options* options,
                          const std::function<void(blas::Steps&, Views&)>& body) noexcept;

}  // namespace clgemm::api
