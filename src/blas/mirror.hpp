#pragma once

namespace clgemm::blas {

/// What stands opposite a stored triangle.
enum class Mirror { nothing, symmetric, hermitian };

}  // namespace clgemm::blas
