#include "stress/job.hpp"

#include "support/gate.hpp"

#include <dlfcn.h>
#include <malloc.h>

namespace clgemm::test {

Job::Job(const Rig& rig, const Spec& spec) {
  INFO(spec);
  const auto product = std::make_shared<Product>(rig, spec);
  product->enqueue();
  const HostMatrix result = product->download();
  CHECK_EMPTY(product->compare(result));
  enqueue_ = [product](const Handle& handle, const BlasOptions& options) {
    const Spec& its = product->spec;
    gemm(handle, its.alpha, product->a.view(), product->b.view(), its.beta, product->c.view(),
         {options.wait_for, options.done, options.started, {}, Activation::none, its.plan});
  };
  output_ = product->c.buffer;
  initial_ = product->c.host.bytes;
  right_ = result.bytes;
}

Job::Job(const Rig& rig, const exercise::Spec& spec) {
  INFO(describe(spec));
  const auto call = std::make_shared<exercise::Exercise>(spec);
  call->upload(rig.context);
  enqueue_ = [call](const Handle& handle, const BlasOptions& options) {
    call->enqueue(handle, options);
  };
  enqueue(rig.handle);
  const std::vector<HostMatrix> results = call->download(rig.queue);
  CHECK_EMPTY(call->judge(results).fault);
  const auto written = std::ranges::find_if(call->operands, &exercise::Operand::written);
  output_ = written->buffer;
  initial_ = written->host.bytes;
  right_ = results.front().bytes;
}

cl::Event Job::restore(const cl::CommandQueue& queue) const {
  cl::Event written;
  queue.enqueueWriteBuffer(output_, CL_FALSE, 0, initial_.size(), initial_.data(), nullptr,
                           &written);
  return written;
}

bool Job::run(const Handle& handle, const cl::CommandQueue& queue) const {
  cl::Event done;
  const cl::Event restored = restore(queue);
  enqueue(handle, {.wait_for = {restored}, .done = &done});
  wait_for(done, queue);
  return is_right(queue);
}

void Job::wait_for(const cl::Event& event, const cl::CommandQueue& queue) const {
  if (!polls) return static_cast<void>(event.wait());
  queue.flush();
  while (is_pending(event)) std::this_thread::yield();
}

bool Job::holds(const cl::CommandQueue& queue, const Bytes& wanted) const {
  Bytes found(wanted.size());
  cl::Event read;
  queue.enqueueReadBuffer(output_, CL_FALSE, 0, found.size(), found.data(), nullptr, &read);
  wait_for(read, queue);
  return found == wanted;
}

Index heap_in_use() {
  // A sanitizer has a heap of its own.
  if (void* theirs = dlsym(RTLD_DEFAULT, "__sanitizer_get_current_allocated_bytes"))
    return static_cast<Index>(reinterpret_cast<std::size_t (*)()>(theirs)());
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<Index>(heap.uordblks + heap.hblkhd);
}

}  // namespace clgemm::test
