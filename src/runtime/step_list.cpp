#include "runtime/step_list.hpp"

#include "core/text.hpp"
#include "runtime/operand.hpp"

#include <algorithm>
#include <utility>

namespace clgemm::runtime {

Kernel::Kernel(const cl::Program& program, const char* name, const cl::Device& device)
    : handle(program, name),
      max_group_size(
          static_cast<Index>(handle.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device))),
      local_bytes(static_cast<Index>(handle.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(device))) {}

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
  if (cl_mem shared = upload_buffer(bytes.size())) {
    steps_.emplace_back(Upload{shared, {bytes.begin(), bytes.end()}});
    return shared;
  }
  return uploads_.emplace_back(context_, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, bytes.size(),
                               const_cast<std::byte*>(bytes.data()))();
}

void StepList::clear() {
  steps_.clear();
  uploads_.clear();
  scratch_bytes_ = 0;
  writes_output_ = touches_scratch_ = false;
}

void StepList::enqueue(Chain& chain, cl_mem scratch, Progress& progress) const {
  for (const auto& step : steps_) {
    if (const auto* zero = std::get_if<Zero>(&step)) {
      chain.zero(scratch, zero->offset, zero->bytes);
    } else if (const auto* upload = std::get_if<Upload>(&step)) {
      chain.write(upload->buffer, upload->bytes);
    } else {
      const auto& [kernel, grid, arguments, writes_output] = std::get<Launch>(step);
      std::array<cl_mem, Arguments::most_buffers> buffers{};
      std::ranges::replace_copy(arguments.buffers(), buffers.begin(), scratch_buffer(), scratch);
      progress.kernel = kernel;
      chain.launch(kernel->handle, grid, arguments.block(),
                   std::span(buffers).first(arguments.buffers().size()));
      progress.wrote = progress.wrote || writes_output;
    }
  }
}

}  // namespace clgemm::runtime
