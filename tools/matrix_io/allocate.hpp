// From the shape that a header claims to memory, without trusting the header.
#pragma once

#include "core/host_matrix.hpp"
#include "matrix_io/input_file.hpp"

namespace clgemm::matrix_io {

/// Layout::dense, or a failure of `file` if the size in bytes could overflow in any type.
Layout checked_layout(const InputFile& file, Index rows, Index cols, Order order, Index batch = 1);

/// A matrix of zeros, or a failure of `file` if it does not fit in memory.
HostMatrix allocate(const InputFile& file, Type type, const Layout& layout);

}  // namespace clgemm::matrix_io
