#include "arrays.hpp"
#include "gemm.hpp"
#include "module.hpp"

#include <clgemm/check.h>
#include <clgemm/common.hpp>

#include <nanobind/stl/complex.h>

#include <memory>
#include <span>

namespace clgemm::python {
namespace {

/// The operand has one axis of batch.
clgemm_host_array on_host(nb::handle operand) {
  if (operand.is_none()) return {};
  const View& view = layout_of(operand);
  const clgemm_matrix& matrix = view.first;
  const Axis batch = view.batch.at(0);
  return {.data = host_memory_of(operand).data(),
          .type = matrix.type,
          .flags = matrix.flags,
          .rows = matrix.rows,
          .cols = matrix.cols,
          .row_stride = matrix.row_stride,
          .col_stride = matrix.col_stride,
          .batch = batch.extent,
          .batch_stride = batch.extent == 0 ? 1 : batch.stride};
}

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

nb::dict check(Scalar alpha, nb::handle a, nb::handle b, Scalar beta, nb::handle c,
               nb::handle initial_c, nb::handle bias, clgemm_activation activation,
               clgemm_f32_math math) {
  const clgemm_host_array left = on_host(a), right = on_host(b), result = on_host(c);
  const clgemm_host_array initial = on_host(initial_c), addend = spread_bias(on_host(bias), result);
  const clgemm_check_options options{.size = sizeof options,
                                     .initial_c = initial_c.is_none() ? nullptr : &initial,
                                     .bias = bias.is_none() ? nullptr : &addend,
                                     .activation = activation,
                                     .f32_math = math};
  const clgemm_check_report* report = nullptr;
  detail::check(without_gil([&] {
    return clgemm_check_gemm(detail::to_c(alpha), &left, &right, detail::to_c(beta), &result,
                             &options, &report);
  }));
  const std::unique_ptr<const clgemm_check_report, decltype(&clgemm_destroy_check_report)> owned(
      report, clgemm_destroy_check_report);
  return to_python(*owned);
}

}  // namespace

void bind_check(nb::module_& module) {
  using nb::arg;
  module.def("check", check, arg(), arg(), arg(), arg(), arg(), arg().none(), arg().none(), arg(),
             arg());
}

}  // namespace clgemm::python
