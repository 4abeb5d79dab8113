// What the routines demand of their operands. Each check throws an Error that names the operand.
#pragma once

#include "gemm/call.hpp"
#include "runtime/operand.hpp"

namespace clgemm::blas {

using engine::checked_scalar;
using runtime::Access;
using runtime::refuse;
using runtime::View;

/// The structure that a routine allows an operand. By default, none.
struct Allowed {
  bool triangle = false;  ///< Then it is required, and the matrix is square.
  bool unit_diagonal = false;
  bool band = false;
  bool packed = false;
  bool any_format = false;  ///< fp8 and blocks too.
};

void check_matrix(const View& view, Allowed allowed = {});

/// The view as a column.
View checked_vector(const View& view);
/// As a column, with the type and the length of `leader`, which is one.
View checked_like(const View& view, const View& leader);
void check_single(const View& view);
/// ROTM's five parameters as a column, of the type of `leader`, which must be real.
View checked_param(const View& param, const View& leader);

/// `leader` has a floating-point type, and the others have the same.
void check_types(const View& leader, std::initializer_list<const View*> others = {});

/// `type` follows from that of `leader`. With `or_f32`, f32 may stand for a 16-bit one.
void check_type(const View& view, Type type, const View& leader, bool or_f32 = false);

/// The view is rows x cols. `why` ends the sentence "..., but must be 3 x 4": "to match A".
void check_shape(const View& view, Index rows, Index cols, std::string_view why);

/// The output's batch is sound, and each input has the same or 1. Gives the inputs the output's.
void share_batch(const View& output, std::initializer_list<View*> inputs);

/// That of an output which beta scales.
inline Access access_for(Scalar beta) { return beta == 0.0 ? Access::write : Access::read_write; }

}  // namespace clgemm::blas
