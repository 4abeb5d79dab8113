#include "queue.hpp"

#include "address.hpp"
#include "module.hpp"

namespace clgemm::python {

Queue::Queue(const cl::CommandQueue& queue)
    : commands(queue),
      handle(queue),
      in_order((queue.getInfo<CL_QUEUE_PROPERTIES>() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) ==
               0),
      context(queue.getInfo<CL_QUEUE_CONTEXT>()),
      largest_buffer(queue.getInfo<CL_QUEUE_DEVICE>().getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>()) {
  float value = 1;
  one = cl::Buffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, sizeof value, &value);
}

cl::Buffer Queue::mirror(const View& view, std::span<std::byte> memory) const {
  const std::size_t bytes = memory.size();
  if (bytes == 0) return {};
  if (bytes > largest_buffer) {
    throw Error(Status::out_of_resources,
                view.name + ": it takes " + std::to_string(bytes) +
                    " bytes, but the device's largest buffer holds " +
                    std::to_string(largest_buffer),
                view.name);
  }
  const cl_mem_flags access = view.written ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY;
  if (!transfers) return {context, access | CL_MEM_USE_HOST_PTR, bytes, memory.data()};
  cl::Buffer buffer = transfers->lend(bytes);
  if (!view.read) return buffer;
  if (transfers->is_large(bytes)) {
    transfers->upload(memory, buffer);
  } else {
    commands.enqueueWriteBuffer(buffer, CL_FALSE, 0, bytes, memory.data());
  }
  return buffer;
}

cl::Event Queue::fetch(const cl::Buffer& mirror, const cl::Event& after,
                       std::span<std::byte> memory) const {
  cl::Event read;
  if (transfers && transfers->is_large(memory.size())) {
    transfers->download(mirror, after, memory);
  } else {
    commands.enqueueReadBuffer(mirror, CL_FALSE, 0, memory.size(), memory.data(), nullptr, &read);
  }
  return read;
}

namespace {

/// Gives Python a queue that `open` makes.
template <class Open>
nb::capsule owned(Open open) {
  const Queue* queue = without_gil([&] { return open().release(); });
  return {queue, [](void* pointer) noexcept {
            const auto* dying = static_cast<const Queue*>(pointer);
            // A forked child lacks the driver's threads, and would wait for them for ever.
            if (dying->process == platform::process_id()) without_gil([&] { delete dying; });
          }};
}

}  // namespace

const Queue& queue_in(const nb::capsule& capsule) { return *static_cast<Queue*>(capsule.data()); }

void bind_queues(nb::module_& module) {
  module.def(
      "open_queue", [](std::uintptr_t address, bool copies, std::size_t large, Index memory) {
        return owned([&] {
          const cl::Device device(pointer_at<cl_device_id>(address), true);
          auto queue = std::make_unique<Queue>(cl::CommandQueue(cl::Context(device), device));
          if (copies)
            queue->transfers =
                std::make_unique<Transfers>(queue->commands, queue->handle, large, memory);
          return queue;
        });
      });
  module.def("share_queue", [](std::uintptr_t address) {
    return owned([&] {
      return std::make_unique<Queue>(cl::CommandQueue(pointer_at<cl_command_queue>(address), true));
    });
  });
  module.def("statistics", [](const nb::capsule& capsule) {
    const Queue& queue = queue_in(capsule);
    const Statistics all = without_gil([&] { return queue.handle.statistics(); });
    return nb::make_tuple(all.programs_built, all.programs_loaded, all.build_seconds,
                          all.scratch_bytes, all.scratch_limit);
  });
}

}  // namespace clgemm::python
