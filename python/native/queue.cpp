#include "queue.hpp"

#include "address.hpp"
#include "module.hpp"

#include <nanobind/stl/string.h>

namespace clgemm::python {

Queue::Queue(const cl::CommandQueue& queue)
    : commands(queue),
      handle(queue),
      in_order((queue.getInfo<CL_QUEUE_PROPERTIES>() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) ==
               0),
      on_host(queue.getInfo<CL_QUEUE_DEVICE>().getInfo<CL_DEVICE_TYPE>() == CL_DEVICE_TYPE_CPU) {}

Mirror::Mirror(const Queue& queue, const std::string& name, void* data, std::size_t bytes,
               bool read, bool written)
    : queue_(queue.commands), data_(data), bytes_(bytes) {
  if (bytes == 0) return;
  const cl_ulong most = queue_.getInfo<CL_QUEUE_DEVICE>().getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>();
  if (bytes > most) {
    throw Error(Status::out_of_resources,
                name + ": it takes " + std::to_string(bytes) +
                    " bytes, but the device's largest buffer holds " + std::to_string(most),
                name);
  }
  const cl::Context context = queue_.getInfo<CL_QUEUE_CONTEXT>();
  const cl_mem_flags access = written ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY;
  if (queue.on_host) {
    buffer_ = cl::Buffer(context, access | CL_MEM_USE_HOST_PTR, bytes, data);
  } else {
    buffer_ = cl::Buffer(context, access, bytes);
    if (read) queue_.enqueueWriteBuffer(buffer_, CL_TRUE, 0, bytes, data);
  }
}

void Mirror::fetch() const {
  if (bytes_ > 0) queue_.enqueueReadBuffer(buffer_, CL_TRUE, 0, bytes_, data_);
}

namespace {

/// Gives Python a queue that `open` makes.
template <class Open>
nb::capsule owned(Open open) {
  const Queue* queue = without_gil([&] { return new Queue(open()); });
  return {queue, [](void* pointer) noexcept {
            const auto* dying = static_cast<const Queue*>(pointer);
            // A forked child lacks the driver's threads, and would wait for them for ever.
            if (dying->process == platform::process_id()) without_gil([&] { delete dying; });
          }};
}

}  // namespace

const Queue& queue_in(const nb::capsule& capsule) { return *static_cast<Queue*>(capsule.data()); }

void bind_queues(nb::module_& module) {
  module.def("open_queue", [](std::uintptr_t address) {
    return owned([&] {
      const cl::Device device(pointer_at<cl_device_id>(address), true);
      return cl::CommandQueue(cl::Context(device), device);
    });
  });
  module.def("share_queue", [](std::uintptr_t address) {
    return owned([&] { return cl::CommandQueue(pointer_at<cl_command_queue>(address), true); });
  });

  nb::class_<Mirror>(module, "Mirror")
      .def("__init__",
           [](Mirror* self, const nb::capsule& capsule, const std::string& name,
              std::uintptr_t data, std::size_t bytes, bool read, bool written) {
             const Queue& queue = queue_in(capsule);
             without_gil([&] {
               new (self) Mirror(queue, name, pointer_at<void*>(data), bytes, read, written);
             });
           })
      .def_prop_ro("buffer", [](const Mirror& self) { return address_of(self.buffer()); })
      .def("fetch", &Mirror::fetch, nb::call_guard<nb::gil_scoped_release>());
}

}  // namespace clgemm::python
