#pragma once

#include "gemm.hpp"
#include "platform/process.hpp"

namespace clgemm::python {

/// What clgemm_prepare_weights has made. It owns the buffer.
struct Prepared {
  clgemm_matrix matrix{};
  std::int64_t process = platform::process_id();

  Prepared() = default;
  Prepared(const Prepared&) = delete;
  ~Prepared();
};

clgemm_status prepare(clgemm_handle handle, const clgemm_matrix* b, clgemm_type activations,
                      bool has_scales, Prepared* prepared, const clgemm_blas_options* options);

}  // namespace clgemm::python
