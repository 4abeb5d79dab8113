#include "transfers.hpp"

#include "errors.hpp"
#include "platform/threads.hpp"

#include <algorithm>
#include <bit>

namespace clgemm::python {
namespace {

/// The matrix as Fortran would have it, if it lies along its rows or its columns.
std::optional<host::Operand> in_columns(const clgemm_matrix& matrix) {
  if (matrix.flags != 0 || matrix.batch != 1 || matrix.rows == 0 || matrix.cols == 0)
    return std::nullopt;
  for (const host::Op op : {host::Op::none, host::Op::transpose}) {
    const clgemm_matrix stored = op == host::Op::none ? matrix : clgemm_transposed(matrix);
    const Index ld = stored.cols == 1 ? stored.rows : stored.col_stride;
    if ((stored.rows > 1 && stored.row_stride != 1) || ld < stored.rows) continue;
    auto* data = reinterpret_cast<std::byte*>(stored.buffer);
    return host::Operand{{data, static_cast<Type>(stored.type), stored.rows, stored.cols, ld}, op};
  }
  return std::nullopt;
}

std::optional<host::Call> as_blas_call(const HostProduct& product) {
  const auto& [alpha, left, right, beta, result, math] = product;
  // A tile's sums pass through C between its steps, which must lose nothing.
  const auto type = static_cast<Type>(result.type);
  if (left.type != result.type || right.type != result.type || sum_type(type) != type ||
      left.cols != right.rows)
    return std::nullopt;
  std::optional a = in_columns(left), b = in_columns(right), c = in_columns(result);
  if (!a || !b || !c) return std::nullopt;
  if (c->op == host::Op::transpose) {
    std::swap(a, b);
    for (host::Operand* factor : {&*a, &*b}) *factor = factor->mirrored(host::Op::transpose);
  }
  return host::Call{
      host::Routine::gemm, {alpha.real, alpha.imag}, *a, *b, {beta.real, beta.imag}, c->block};
}

}  // namespace

Transfers::Transfers(cl::CommandQueue queue, const Handle& handle, std::size_t least_bytes,
                     Index memory)
    : queue_(std::move(queue)), handle_(handle), least_bytes_(least_bytes), memory_(memory) {}

cl::Buffer Transfers::lend(std::size_t bytes) {
  const std::size_t room = is_large(bytes) ? (bytes + 15) / 16 * 16 : std::bit_ceil(bytes);
  if (!is_large(bytes)) {
    const std::scoped_lock turn(spares_mutex_);
    if (auto spare = spares_.extract(room)) return std::move(spare.mapped());
  }
  return {queue_.getInfo<CL_QUEUE_CONTEXT>(), CL_MEM_READ_WRITE, room};
}

void Transfers::take_back(cl::Buffer buffer, std::size_t bytes) {
  if (bytes == 0 || is_large(bytes)) return;
  const std::scoped_lock turn(spares_mutex_);
  spares_.emplace(std::bit_ceil(bytes), std::move(buffer));
}

template <class Work>
void Transfers::with_pipeline(Work work) {
  const std::scoped_lock turn(pipeline_mutex_);
  try {
    if (!pipeline_) pipeline_.emplace(queue_, handle_, memory_, platform::count_cores().allowed);
    work(*pipeline_);
  } catch (const cl::Error& error) {
    pipeline_.reset();
    throw from_opencl(error);
  } catch (...) {
    pipeline_.reset();
    throw;
  }
}

void Transfers::upload(std::span<std::byte> memory, const cl::Buffer& buffer) {
  with_pipeline([&](host::device::Pipeline& pipeline) { pipeline.upload(memory, buffer); });
}

void Transfers::download(const cl::Buffer& buffer, const cl::Event& after,
                         std::span<std::byte> memory) {
  try {
    with_pipeline(
        [&](host::device::Pipeline& pipeline) { pipeline.download(buffer, after, memory); });
  } catch (const Error& error) {
    throw after_writing(error);
  }
}

bool Transfers::multiply(const HostProduct& product) {
  const std::optional<host::Call> call = as_blas_call(product);
  if (!call) return false;
  std::size_t done = 0;
  try {
    with_pipeline([&](host::device::Pipeline& pipeline) {
      pipeline.run(pipeline.cut(*call), done, static_cast<F32Math>(product.math));
    });
  } catch (const Error& error) {
    if (done == 0) throw;
    throw after_writing(error);
  }
  return true;
}

}  // namespace clgemm::python
