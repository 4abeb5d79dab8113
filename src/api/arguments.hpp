// Reads what calls on a device and calls on the host have in common.
#pragma once

#include "api/boundary.hpp"

#include <algorithm>
#include <cstring>

namespace clgemm::api {

/// `FirstSize` is the size that the struct had when it was introduced.
template <std::size_t FirstSize, class Options>
Options read_options(const Options* options, const char* name) {
  if (options == nullptr) return {};
  static_assert(FirstSize == sizeof *options, "padding would hide a later version's member");
  check_size(options->size, FirstSize, name);
  // A program built for a later version may run here, unless it sets something new.
  const auto* bytes = reinterpret_cast<const char*>(options);
  if (std::any_of(bytes + FirstSize, bytes + options->size, [](char byte) { return byte != 0; })) {
    throw Error(Status::invalid_argument,
                std::string(name) + " sets a member that this version lacks; start from zeroes");
  }
  Options known{};
  std::memcpy(&known, options, std::min(options->size, sizeof known));
  return known;
}

inline cl_mem buffer_of(const clgemm_matrix& matrix) { return matrix.buffer; }
inline cl_mem buffer_of(const clgemm_host_array&) { return nullptr; }

template <class Raw>
runtime::View read_view(const Raw* matrix, const char* name) {
  if (matrix == nullptr) runtime::refuse(Status::invalid_argument, {name}, "the view is null");
  if ((matrix->flags & ~CLGEMM_CONJUGATE) != 0 ||
      std::ranges::any_of(matrix->reserved, [](Index word) { return word != 0; })) {
    runtime::refuse(Status::invalid_argument, {name},
                    "the view sets a flag or a member that this version lacks");
  }
  return {name,
          buffer_of(*matrix),
          static_cast<Type>(matrix->type),
          {matrix->rows, matrix->cols, matrix->row_stride, matrix->col_stride, matrix->offset,
           matrix->batch, matrix->batch_stride},
          (matrix->flags & CLGEMM_CONJUGATE) != 0};
}

template <class Raw, class Options>
engine::Operands read_operands(clgemm_scalar alpha, const Raw* a, const Raw* b, clgemm_scalar beta,
                               const Raw* c, const Options& options, F32Math default_math) {
  const auto math = static_cast<F32Math>(options.f32_math);
  return {{alpha.real, alpha.imag},
          read_view(a, "A"),
          read_view(b, "B"),
          {beta.real, beta.imag},
          read_view(c, "C"),
          options.bias == nullptr ? std::nullopt : std::optional(read_view(options.bias, "bias")),
          static_cast<Activation>(options.activation),
          math == F32Math::by_default ? default_math : math};
}

}  // namespace clgemm::api
