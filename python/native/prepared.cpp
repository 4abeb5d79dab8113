#include "prepared.hpp"

#include "address.hpp"
#include "module.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

namespace clgemm::python {
namespace {

/// Of one entry, or of all: as a batch, or as a stack for groups.
View layout_of(const Prepared& prepared, std::string name, std::optional<Index> entry,
               bool is_batch, bool transposed) {
  clgemm_matrix matrix = transposed ? clgemm_transposed(prepared.matrix) : prepared.matrix;
  std::vector<Axis> batch;
  if (is_batch) batch.push_back({matrix.batch, matrix.batch_stride});
  if (entry) matrix.offset += *entry * matrix.batch_stride;
  if (entry || is_batch) matrix.batch = 1;
  return {std::move(name), matrix, std::move(batch)};
}

}  // namespace

Prepared::~Prepared() {
  // A forked child lacks the driver's threads.
  if (matrix.buffer != nullptr && process == platform::process_id())
    clReleaseMemObject(matrix.buffer);
}

clgemm_status prepare(clgemm_handle handle, const clgemm_matrix* b, clgemm_type activations,
                      bool has_scales, Prepared* prepared, const clgemm_blas_options* options) {
  clgemm_gemm_options all = gemm_options(*options);
  const clgemm_matrix scale = clgemm_row_major(nullptr, CLGEMM_F32, 1, 1, 0);
  if (has_scales) all.b_scales.values = &scale;
  return clgemm_prepare_weights(handle, b, activations, &all, &prepared->matrix);
}

void bind_prepared(nb::module_& module) {
  using nb::arg;
  nb::class_<Prepared>(module, "Prepared")
      .def(nb::init<>())
      .def_prop_ro("int_ptr", [](const Prepared& self) { return address_of(self.matrix.buffer); })
      .def_prop_ro("strides",
                   [](const Prepared& self) {
                     const clgemm_matrix& at = self.matrix;
                     return nb::make_tuple(at.batch_stride, at.row_stride, at.col_stride, at.flags);
                   })
      .def("layout", layout_of, arg(), arg().none(), arg(), arg());
}

}  // namespace clgemm::python
