#include "runtime/step_list.hpp"

#include "core/text.hpp"
#include "runtime/operand.hpp"

#include <algorithm>
#include <utility>

namespace clgemm::runtime {
namespace {

/// A fill that is still in the queue may yet fail with an event, so only a complete one counts.
void fill_counters(Chain& chain, Scratch& scratch, bool lasts) {
  cl::Event& filled = scratch.counters_filled;
  const cl_int status =
      filled() == nullptr ? -1 : filled.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>();
  if (status == CL_COMPLETE) return;
  chain.zero(scratch.buffer(), scratch.counters(), counter_bytes,
             lasts && status < CL_COMPLETE ? &filled : nullptr);
}

}  // namespace

Kernel::Kernel(const cl::Program& program, const char* name, const cl::Device& device)
    : handle(program, name),
      max_group_size(
          static_cast<Index>(handle.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device))),
      local_bytes(static_cast<Index>(handle.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(device))) {}

Arguments Arguments::on(const Scratch& scratch) const {
  Arguments bound = *this;
  std::ranges::replace(bound.buffers_, scratch_buffer(), scratch.buffer());
  if (counters_at_) {
    const Index start = scratch.counters();
    std::memcpy(bound.block_.data() + *counters_at_, &start, sizeof start);
  }
  return bound;
}

void UploadBuffer::write(Chain& chain, const std::vector<std::byte>& bytes) {
  const bool is_same = !bytes.empty() && contents.size() == bytes.size() &&
                       std::memcmp(contents.data(), bytes.data(), bytes.size()) == 0;
  const cl_int status = is_same ? written.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() : -1;
  if (status == CL_COMPLETE) return;
  if (status > CL_COMPLETE) {
    // The first write is still in the queue, and may yet fail with a command before it.
    chain.write(buffer(), bytes);
    return;
  }
  contents.clear();
  written = chain.write(buffer(), bytes);
  contents = bytes;
}

const Kernel& StepList::kernel(const Program& program, const char* name, const Grid& grid,
                               const Proof& proof) {
  const Kernel& found = find_kernel(program, name, proof);
  // For a kernel that goes beyond what the driver reports, the launch in its proof settles this.
  if (grid.items_per_group() > found.max_group_size && program.reliance == Reliance::none) {
    throw Error(Status::unsupported,
                formatted("{} needs {} work-items, but its kernel allows {}", program.configuration,
                          grid.items_per_group(), found.max_group_size));
  }
  return found;
}

void StepList::use_scratch(Index bytes) {
  bytes_without_counters_ = std::max(bytes_without_counters_, bytes);
  scratch_bytes_ = std::max(scratch_bytes_, bytes);
}

void StepList::use_counters(Index beyond) {
  use_scratch(beyond);
  scratch_bytes_ = std::max(scratch_bytes_, with_counters(beyond));
}

/// A GPU's driver finds that memory is short only when a buffer is first used. That must come while
/// the call can still start again.
void StepList::touch_scratch() {
  if (!std::exchange(touches_scratch_, true) && writes_output_)
    steps_.emplace_front(Zero{0, sizeof(cl_int)});
}

void StepList::launch(const Kernel& kernel, const Grid& grid, const Arguments& arguments,
                      bool writes_output) {
  if (std::ranges::count(arguments.buffers(), scratch_buffer()) > 0) touch_scratch();
  steps_.emplace_back(Launch{&kernel, grid, arguments, writes_output});
  writes_output_ = writes_output_ || writes_output;
}

void StepList::zero_scratch(Index offset, Index bytes) {
  touch_scratch();
  steps_.emplace_back(Zero{offset, bytes});
}

cl_mem StepList::upload(std::span<const std::byte> bytes) {
  if (UploadBuffer* shared = upload_buffer(bytes.size())) {
    steps_.emplace_back(Upload{shared, {bytes.begin(), bytes.end()}});
    return shared->buffer();
  }
  return uploads_.emplace_back(context_, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, bytes.size(),
                               const_cast<std::byte*>(bytes.data()))();
}

void StepList::clear() {
  steps_.clear();
  uploads_.clear();
  scratch_bytes_ = bytes_without_counters_ = 0;
  writes_output_ = touches_scratch_ = false;
}

void StepList::enqueue(Chain& chain, Scratch& scratch, Progress& progress) const {
  const bool spares_counters = bytes_without_counters_ <= scratch.counters();
  if (!spares_counters) scratch.counters_filled = cl::Event();
  for (const auto& step : steps_) {
    if (const auto* zero = std::get_if<Zero>(&step)) {
      chain.zero(scratch.buffer(), zero->offset, zero->bytes);
    } else if (const auto* upload = std::get_if<Upload>(&step)) {
      upload->to->write(chain, upload->bytes);
    } else {
      const auto& [kernel, grid, arguments, writes_output] = std::get<Launch>(step);
      if (arguments.takes_counters()) fill_counters(chain, scratch, spares_counters);
      const Arguments bound = arguments.on(scratch);
      progress.kernel = kernel;
      chain.launch(kernel->handle, grid, bound.block(), bound.buffers());
      progress.wrote = progress.wrote || writes_output;
    }
  }
}

}  // namespace clgemm::runtime
