#include "host/device/pipeline.hpp"

#include <clgemm/blas.hpp>

#include <algorithm>

namespace clgemm::host::device {
namespace {

/// Large enough for a product to fill a GPU, and small enough for it to start soon.
constexpr Index largest_block = Index{32} << 20;
constexpr Index fewest_blocks = 12;
/// What stays allocated between calls.
constexpr Index idle_memory = Index{2} << 30;

Matrix view_of(const Slot* slot, const Operand& operand) {
  const Block& block = operand.block;
  Matrix view = col_major(slot == nullptr ? nullptr : slot->buffer(), block.type, block.rows,
                          block.cols, packed_ld(block));
  if (block.part != Part::whole) view = block.part == Part::lower ? view.lower() : view.upper();
  return operand.op == Op::none      ? view
         : operand.op == Op::adjoint ? view.adjoint()
                                     : view.transposed();
}

void launch(const Handle& handle, const Call& step, const Matrix& a, const Matrix& b,
            const Matrix& c, const BlasOptions& options) {
  const Scalar alpha = step.alpha, beta = step.beta;
  const Side side = step.a_on_right ? Side::right : Side::left;
  const Matrix triangle = step.unit_diagonal ? a.unit_diagonal() : a;
  switch (step.routine) {
    case Routine::gemm:
      return gemm(
          handle, alpha, a, b, beta, c,
          {.wait_for = options.wait_for, .done = options.done, .f32_math = options.f32_math});
    case Routine::symm: return symm(handle, side, alpha, a, b, beta, c, options);
    case Routine::hemm: return hemm(handle, side, alpha, a, b, beta, c, options);
    case Routine::syrk: return syrk(handle, alpha, a, beta, c, options);
    case Routine::herk: return herk(handle, alpha.real(), a, beta.real(), c, options);
    case Routine::syr2k: return syr2k(handle, alpha, a, b, beta, c, options);
    case Routine::her2k: return her2k(handle, alpha, a, b, beta.real(), c, options);
    case Routine::trmm: return trmm(handle, side, alpha, triangle, c, options);
    case Routine::trsm: return trsm(handle, side, alpha, triangle, c, options);
  }
}

/// The bytes as blocks of at most `most` each. Their columns are the runs that threads share.
std::vector<Block> in_blocks(std::span<std::byte> memory, Index most) {
  const Index run = std::min<Index>(most / 16 * 16, 1 << 16);
  // In several, so that one travels while the next is copied.
  const Index most_runs = std::clamp<Index>(std::ssize(memory) / 4 / run, 1, most / run);
  std::vector<Block> blocks;
  while (!memory.empty()) {
    const Index rows = std::min(run, std::ssize(memory));
    const Index cols = std::min(std::ssize(memory) / rows, most_runs);
    blocks.push_back({memory.data(), Type::i8, rows, cols, rows});
    memory = memory.subspan(rows * cols);
  }
  return blocks;
}

}  // namespace

Pipeline::Pipeline(const cl::CommandQueue& queue, const Handle& handle, Index memory, int cores)
    : block_bytes_(std::min(
          {memory / fewest_blocks, largest_block,
           static_cast<Index>(
               queue.getInfo<CL_QUEUE_DEVICE>().getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>())})),
      capacity_(memory / block_bytes_),
      context_(queue.getInfo<CL_QUEUE_CONTEXT>()),
      queue_(queue),
      handle_(handle),
      cache_(context_, block_bytes_, capacity_),
      staging_(context_, block_bytes_, cores, pending_) {}

Tiling Pipeline::cut(const Call& call) const {
  const Index elements = block_bytes_ / size_of(call.c.type);
  const auto edge = static_cast<Index>(std::sqrt(static_cast<double>(elements)));
  const Index unit = edge < 128 ? 4 : 128;  // Either leaves room for packed_ld().
  return {call, edge / unit * unit, capacity_ - Index{Staging::depth}};
}

void Pipeline::run(const Tiling& tiling, std::size_t& done, F32Math math) {
  const auto deliver = [&] {
    const Block block = staging_.deliver();
    ++done;
    cache_.find(block)->held = false;
  };
  for (const Tile tile : tiling.tiles()) {
    const std::vector<Call> steps = tiling.steps(tile);
    for (const Call& step : steps) enqueue(step, math);
    while (staging_.on_their_way() == Staging::depth || staging_.has_arrived()) deliver();
    const Slot& result = *cache_.find(steps.front().c);
    staging_.download(result.block, result.buffer, result.last_use);
  }
  while (staging_.on_their_way() > 0) deliver();
  cache_.clear(idle_memory / block_bytes_);
}

void Pipeline::upload(std::span<std::byte> memory, const cl::Buffer& target) {
  cl::Event latest;
  for (const Block& block : in_blocks(memory, block_bytes_))
    latest = staging_.upload(block, target, {}, block.data - memory.data());
  pending_.wait_for(latest);
}

void Pipeline::download(const cl::Buffer& source, const cl::Event& after,
                        std::span<std::byte> memory) {
  pending_.add(after);
  queue_.flush();
  for (const Block& block : in_blocks(memory, block_bytes_)) {
    if (staging_.on_their_way() == Staging::depth) staging_.deliver();
    staging_.download(block, source, after, block.data - memory.data());
  }
  while (staging_.on_their_way() > 0) staging_.deliver();
}

Slot& Pipeline::fetch(const Block& block, bool is_read, std::vector<cl::Event>& waits) {
  if (Slot* found = cache_.find(block)) return *found;
  Slot& slot = cache_.add(block);
  if (is_read) waits.push_back(staging_.upload(block, slot.buffer, slot.last_use));
  return slot;
}

void Pipeline::enqueue(const Call& step, F32Math math) {
  std::vector<cl::Event> uploads;
  Slot& c = fetch(step.c, step.reads_c(), uploads);
  c.held = true;
  Slot* a = step.a.block.empty() ? nullptr : &fetch(step.a.block, true, uploads);
  Slot* b = step.b.block.empty() ? nullptr : &fetch(step.b.block, true, uploads);

  launch(handle_, step, view_of(a, step.a), view_of(b, step.b), view_of(&c, {step.c}),
         {.wait_for = uploads, .done = &c.last_use, .f32_math = math});
  pending_.add(c.last_use);
  queue_.flush();
  for (Slot* input : {a, b}) {
    if (input != nullptr) input->last_use = c.last_use;
  }
}

}  // namespace clgemm::host::device
