// Reads what calls on a device and calls on the host have in common.
#pragma once

#include "api/boundary.hpp"

#include <algorithm>
#include <cstring>

namespace clgemm::api {

/// `FirstSize` is the size that the struct had when it was introduced, and `End` is where its last
/// member ends.
template <std::size_t FirstSize, std::size_t End = FirstSize, class Options>
Options read_options(const Options* options, const char* name) {
  if (options == nullptr) return {};
  static_assert(End == sizeof *options, "padding would hide a later version's member");
  check_size(options->size, FirstSize, name);
  // A program built for a later version may run here, unless it sets something new.
  const auto* bytes = reinterpret_cast<const char*>(options);
  const auto is_set = [](char byte) { return byte != 0; };
  if (std::any_of(bytes + std::min(End, options->size), bytes + options->size, is_set)) {
    throw Error(Status::invalid_argument,
                std::string(name) + " sets a member that this version lacks; start from zeroes");
  }
  Options known{};
  std::memcpy(&known, options, std::min(options->size, sizeof known));
  return known;
}

inline cl_mem buffer_of(const clgemm_matrix& matrix) { return matrix.buffer; }
inline cl_mem buffer_of(const clgemm_host_array&) { return nullptr; }

/// `name` is the view's, for errors.
Structure read_structure(std::uint32_t flags, Band band, const char* name);
inline Band band_of(const clgemm_matrix& matrix) { return {matrix.below, matrix.above}; }
inline Band band_of(const clgemm_host_array&) { return {}; }

/// The view, so many bytes further on.
runtime::View at_byte(runtime::View view, Index byte_offset);
inline Index byte_offset_of(const clgemm_matrix& matrix) { return matrix.byte_offset; }
inline Index byte_offset_of(const clgemm_host_array&) { return 0; }

template <class Raw>
runtime::View read_view(const Raw* matrix, const char* name) {
  if (matrix == nullptr) runtime::refuse(Status::invalid_argument, {name}, "the view is null");
  if ((matrix->flags & CLGEMM_PANELS) != 0) {
    runtime::refuse(Status::invalid_argument, {name},
                    "weights that are prepared in panels serve only as A or B of clgemm_gemm");
  }
  if (matrix->flags >= 2 * CLGEMM_PANELS ||
      std::ranges::any_of(matrix->reserved, [](Index word) { return word != 0; })) {
    runtime::refuse(Status::invalid_argument, {name},
                    "the view sets a flag or a member that this version lacks");
  }
  return at_byte({name,
                  buffer_of(*matrix),
                  static_cast<Type>(matrix->type),
                  {matrix->rows, matrix->cols, matrix->row_stride, matrix->col_stride,
                   matrix->offset, matrix->batch, matrix->batch_stride},
                  (matrix->flags & CLGEMM_CONJUGATE) != 0,
                  read_structure(matrix->flags, band_of(*matrix), name)},
                 byte_offset_of(*matrix));
}

template <class Raw>
runtime::View read_plain_view(const Raw* matrix, const char* name) {
  const runtime::View view = read_view(matrix, name);
  if (!view.structure.is_plain())
    runtime::refuse(Status::invalid_argument, view,
                    "GEMM takes no triangle, band or packed matrix");
  return view;
}

/// A or B of GEMM, which on a device may be in panels.
runtime::View read_factor(const clgemm_matrix* matrix, const char* name);
inline runtime::View read_factor(const clgemm_host_array* array, const char* name) {
  return read_plain_view(array, name);
}

template <class Raw>
std::optional<runtime::View> read_if_given(const Raw* matrix, const char* name) {
  return matrix == nullptr ? std::nullopt : std::optional(read_plain_view(matrix, name));
}

template <class Scales>
std::optional<engine::Scales> read_scales(const Scales& scales, const char* name) {
  if (scales.values == nullptr && scales.block_rows == 0 && scales.block_cols == 0)
    return std::nullopt;
  return {{read_plain_view(scales.values, name), scales.block_rows, scales.block_cols}};
}

void check_wait_list(const cl_event* events, std::size_t count);

template <class Options>
runtime::Events read_events(const Options& options) {
  check_wait_list(options.wait_for, options.wait_count);
  return {{options.wait_for, options.wait_count}, options.done, options.started};
}

template <class Options>
std::string_view read_plan(const Options& options) {
  return options.plan == nullptr ? "" : options.plan;
}

template <class Options>
F32Math read_math(const Options& options, F32Math by_default) {
  const auto math = static_cast<F32Math>(options.f32_math);
  return math == F32Math::by_default ? by_default : math;
}

inline Scalar read_scalar(clgemm_scalar value) { return {value.real, value.imag}; }

template <class Raw, class Options>
engine::Operands read_operands(clgemm_scalar alpha, const Raw* a, const Raw* b, clgemm_scalar beta,
                               const Raw* c, const Options& options, F32Math default_math) {
  engine::Operands call{read_scalar(alpha),
                        read_factor(a, "A"),
                        read_factor(b, "B"),
                        read_scalar(beta),
                        read_plain_view(c, "C"),
                        read_if_given(options.bias, "bias"),
                        static_cast<Activation>(options.activation),
                        read_math(options, default_math)};
  call.a_scales = read_scales(options.a_scales, "A's scales");
  call.b_scales = read_scales(options.b_scales, "B's scales");
  call.gate = read_if_given(options.gate, "gate");
  call.residual = read_if_given(options.residual, "residual");
  call.pre_activation = read_if_given(options.pre_activation, "pre-activation");
  call.offsets = read_if_given(options.group_offsets, "offsets");
  return call;
}

}  // namespace clgemm::api
