#include "runtime/stopwatch.hpp"

#include "core/arithmetic.hpp"

#include <chrono>

namespace clgemm::runtime {

Stopwatch::Stopwatch(Runtime& runtime, StepList& call)
    : StepList(runtime.facts, runtime.context),
      runtime_(runtime),
      call_(call),
      queue_(runtime.context, runtime.device) {}

cl::Buffer Stopwatch::make_filled(Index bytes) const {
  constexpr cl_uint word = 0x35353535;  // 0.33 in f16, 7e-7 in f32 and bf16, 2e-52 in f64.
  bytes = round_up(bytes, sizeof word);
  cl::Buffer buffer = make_scratch(context(), device(), bytes);
  queue_.enqueueFillBuffer(buffer, word, 0, bytes);
  return buffer;
}

cl_mem Stopwatch::buffer(Index bytes) { return buffers_.emplace_back(make_filled(bytes))(); }

double Stopwatch::seconds(int runs) {
  if (scratch_bytes() > scratch_.bytes) {
    scratch_ = {};
    scratch_ = {make_filled(scratch_bytes()), scratch_bytes()};
  }
  queue_.finish();

  std::unique_lock lock(runtime_.mutex);  // for the kernels' arguments
  const auto start = std::chrono::steady_clock::now();
  const Events none;
  Chain chain(queue_, none);
  Progress progress;
  for (int run = 0; run < runs; ++run) enqueue(chain, scratch_, progress);
  lock.unlock();
  queue_.finish();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace clgemm::runtime
