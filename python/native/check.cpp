#include "reader.hpp"

#include <clgemm/check.h>

#include <deque>
#include <memory>
#include <span>

namespace clgemm::python {
namespace {

/// A product as check.h takes it: Gemm's members, and then the initial C. Each array has one axis
/// of batch.
class HostGemm {
 public:
  HostGemm(const nb::tuple& arguments, clgemm_f32_math math) {
    // Here, a matrix's buffer is an address in the host.
    std::deque<clgemm_matrix> matrices;
    const auto place = [&](const View& view, nb::handle array) -> const clgemm_matrix* {
      clgemm_matrix& matrix = matrices.emplace_back(view.first);
      matrix.buffer = reinterpret_cast<cl_mem>(host_memory_of(array).data());
      if (const Axis batch = view.batch.at(0); batch.extent != 1) {
        matrix.batch = batch.extent;
        matrix.batch_stride = batch.extent == 0 ? 1 : batch.stride;
      }
      return &matrix;
    };
    Reader reader(arguments, place, reinterpret_cast<cl_mem>(&one_));
    const GemmArguments all(reader.read<Gemm>(), {});
    const clgemm_gemm_options& given = all.options;
    const auto scales = [&](const clgemm_scales& of) {
      return clgemm_host_scales{keep(of.values), of.block_rows, of.block_cols};
    };
    alpha = all.alpha;
    beta = all.beta;
    a = keep(&all.a);
    b = keep(&all.b);
    c = keep(&all.c);
    options = {.size = sizeof options,
               .initial_c = keep(reader.read<const clgemm_matrix*>()),
               .bias = keep(given.bias),
               .activation = given.activation,
               .f32_math = math,
               .a_scales = scales(given.a_scales),
               .b_scales = scales(given.b_scales),
               .gate = keep(given.gate),
               .residual = keep(given.residual),
               .pre_activation = keep(given.pre_activation),
               .group_offsets = keep(given.group_offsets)};
  }
  HostGemm(const HostGemm&) = delete;

  clgemm_scalar alpha, beta;
  const clgemm_host_array *a, *b, *c;
  clgemm_check_options options;

 private:
  const clgemm_host_array* keep(const clgemm_matrix* matrix) {
    if (matrix == nullptr) return nullptr;
    return &arrays_.emplace_back(clgemm_host_array{.data = matrix->buffer,
                                                   .type = matrix->type,
                                                   .flags = matrix->flags,
                                                   .rows = matrix->rows,
                                                   .cols = matrix->cols,
                                                   .row_stride = matrix->row_stride,
                                                   .col_stride = matrix->col_stride,
                                                   .batch = matrix->batch,
                                                   .batch_stride = matrix->batch_stride});
  }

  float one_ = 1;
  std::deque<clgemm_host_array> arrays_;
};

nb::tuple to_python(const clgemm_comparison& of) {
  return nb::make_tuple(of.entry, of.row, of.col, Scalar(of.got.real, of.got.imag),
                        Scalar(of.expected.real, of.expected.imag), of.error, of.bound);
}

nb::dict to_python(const clgemm_check_report& report) {
  nb::list mismatches, causes;
  for (const clgemm_comparison& mismatch : std::span(report.mismatches, report.mismatch_count))
    mismatches.append(to_python(mismatch));
  for (const clgemm_cause& cause : std::span(report.causes, report.cause_count))
    causes.append(nb::make_tuple(cause.name, cause.share, cause.evidence, cause.advice));
  nb::dict parts;
  parts["right"] = report.right != 0;
  parts["undecided"] = report.undecided != 0;
  parts["of_pre_activation"] = report.of_pre_activation != 0;
  parts["wrong"] = report.wrong;
  parts["rows"] = report.rows;
  parts["rows_recomputed"] = report.rows_recomputed;
  parts["rows_unchecked"] = report.rows_unchecked;
  parts["relative_error"] = report.relative_error;
  parts["worst"] = to_python(report.worst);
  parts["mismatches"] = mismatches;
  parts["causes"] = causes;
  parts["text"] = report.text;
  parts["json"] = report.json;
  return parts;
}

void reference(const nb::tuple& arguments) {
  const HostGemm it(arguments, 0);
  detail::check(without_gil(
      [&] { return clgemm_reference_gemm(it.alpha, it.a, it.b, it.beta, it.c, &it.options); }));
}

nb::dict check(const nb::tuple& arguments, clgemm_f32_math math) {
  const HostGemm it(arguments, math);
  const clgemm_check_report* report = nullptr;
  detail::check(without_gil([&] {
    return clgemm_check_gemm(it.alpha, it.a, it.b, it.beta, it.c, &it.options, &report);
  }));
  const std::unique_ptr<const clgemm_check_report, decltype(&clgemm_destroy_check_report)> owned(
      report, clgemm_destroy_check_report);
  return to_python(*owned);
}

}  // namespace

void bind_check(nb::module_& module) {
  module.def("check", check);
  module.def("reference", reference);
}

}  // namespace clgemm::python
