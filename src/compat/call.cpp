#include "compat/call.hpp"

#include "compat/lines.hpp"
#include "compat/registry.hpp"
#include "runtime/buffer.hpp"

#include <array>
#include <map>

namespace clgemm::compat {
namespace {

cl::Context context_of(const Call& call) {
  return cl::CommandQueue(call.queue, true).getInfo<CL_QUEUE_CONTEXT>();
}

cl::Buffer buffer_of(const Operand& operand) { return cl::Buffer(operand.view.buffer, true); }

cl_uint wait_count(const Call& call) { return static_cast<cl_uint>(call.wait_for.size()); }

const cl_event* wait_list(const Call& call) {
  return call.wait_for.empty() ? nullptr : call.wait_for.data();
}

void check_operand(const Operand& operand) {
  require(operand.fault == 0, operand.fault);
  // The native routine knows whether it will read this input.
  if (operand.view.buffer == nullptr && !operand.written) return;
  Size bytes = 0;
  const cl_int code =
      clGetMemObjectInfo(operand.view.buffer, CL_MEM_SIZE, sizeof bytes, &bytes, nullptr);
  require(code == CL_SUCCESS, invalid_buffer(operand.name));
  require(operand.first >= 0 && operand.end <= tamed(bytes) / size_of(operand.view.type),
          buffer_too_small(operand.name));
}

/// Unlike getInfo<>(), this does not retain the answer, which Intel's CPU runtime refuses once the
/// program has released it.
template <class Object>
Object owner_of(const Operand& operand, cl_mem_info question) {
  Object owner = nullptr;
  check_cl(buffer_of(operand).getInfo(question, &owner));
  return owner;
}

void check_belongs(const Operand& operand, const cl::Context& context) {
  require(buffer_of(operand).getInfo<CL_MEM_TYPE>() == CL_MEM_OBJECT_BUFFER &&
              owner_of<cl_context>(operand, CL_MEM_CONTEXT) == context(),
          invalid_buffer(operand.name));
}

/// Operands can overlap only if this is the same for both.
cl_mem memory_of(const Operand& operand) {
  const cl::Buffer buffer = buffer_of(operand);
  if ((buffer.getInfo<CL_MEM_FLAGS>() & CL_MEM_USE_HOST_PTR) != 0) return nullptr;
  auto* const parent = owner_of<cl_mem>(operand, CL_MEM_ASSOCIATED_MEMOBJECT);
  return parent != nullptr ? parent : buffer();
}

bool needs_copy(const Operand& operand, const std::vector<Operand*>& all) {
  if (operand.view.rows == 0 || operand.view.cols == 0) return false;
  const cl_mem_flags flags = buffer_of(operand).getInfo<CL_MEM_FLAGS>();
  if ((flags & CL_MEM_WRITE_ONLY) != 0) return true;
  if (operand.written) return (flags & CL_MEM_READ_ONLY) != 0;
  return std::ranges::any_of(all, [&](const Operand* other) {
    return other->written && memory_of(*other) == memory_of(operand);
  });
}

void move(const Call& call, cl_mem from, Size from_offset, cl_mem to, Size to_offset, Size bytes) {
  check_cl(clEnqueueCopyBuffer(call.queue, from, to, from_offset, to_offset, bytes,
                               wait_count(call), wait_list(call), call.done));
}

/// Only the output's own elements: another call may be writing between them.
void move_lines(const Call& call, const Operand& output, cl_mem from, Size from_offset, cl_mem to,
                Size to_offset) {
  const Size size = size_of(output.view.type);
  const std::vector<Lines> all = lines_of(output);
  Sequence steps(call);
  for (const Lines& lines : all) {
    const Size start = lines.first * size, length = lines.length * size;
    const Size pitch = lines.pitch * size, before_last = lines.count - 1;
    // The last goes alone, because NVIDIA's driver wants a whole pitch for each line.
    if (before_last > 0) {
      const std::array<Size, 3> source{from_offset + start}, target{to_offset + start};
      const std::array<Size, 3> region{length, before_last, 1};
      const Call step = steps.next();
      check_cl(clEnqueueCopyBufferRect(step.queue, from, to, source.data(), target.data(),
                                       region.data(), pitch, 0, pitch, 0, wait_count(step),
                                       wait_list(step), step.done));
    }
    const Size last = start + before_last * pitch;
    const Call step = &lines == &all.back() ? steps.last() : steps.next();
    move(step, from, from_offset + last, to, to_offset + last, length);
  }
}

/// A copy of the bytes that the inputs, or the outputs, cover in one buffer.
struct BufferCopy {
  cl_mem original = nullptr, copy = nullptr;
  bool written = false;
  Index first = too_large, end = 0;
  std::vector<Operand*> operands = {};

  void add(Operand& operand) {
    constexpr Index widest = 16;  // So that the copy starts on an element of every type.
    const Index size = size_of(operand.view.type);
    original = operand.view.buffer;
    written = operand.written;
    first = std::min(first, operand.first * size / widest * widest);
    end = std::max(end, operand.end * size);
    operands.push_back(&operand);
  }

  void fill(Sequence& steps) {
    copy = steps.temporary(end - first);
    if (!written) move(steps.next(), original, first, copy, 0, end - first);
    for (Operand* operand : operands) {
      operand->view.buffer = copy;
      operand->shift(-first / size_of(operand->view.type));
      if (written) move_lines(steps.next(), *operand, original, first, copy, 0);
    }
  }

  void write_back(const Call& call, const Operand& operand) const {
    move_lines(call, operand, copy, 0, original, first);
  }
};

clgemm_status attempt(const Call& call, const Native& native) {
  const clgemm_blas_options options{.size = sizeof options,
                                    .wait_count = call.wait_for.size(),
                                    .wait_for = wait_list(call),
                                    .done = call.done,
                                    .index_base = call.dialect == Dialect::clblas ? 1 : 0,
                                    .skip_nan = 1};
  return native(handle_for(call.queue).get(), &options);
}

/// Inputs are read as they were before the call, and a buffer's access flags are overlooked.
void serve_on_copies(const Call& call, std::vector<Operand*> operands, const Native& native) {
  const auto is_absent = [](const Operand* operand) { return operand->view.buffer == nullptr; };
  const auto absent = std::ranges::find_if(operands, is_absent);
  const int blame = absent == operands.end() ? 0 : invalid_buffer((*absent)->name);
  std::erase_if(operands, is_absent);
  for (const Operand* operand : operands) check_belongs(*operand, context_of(call));
  std::map<std::pair<cl_mem, bool>, BufferCopy> copies;
  Name last_output = Name::scalar;
  for (Operand* operand : operands) {
    if (operand->written) last_output = operand->name;
    if (needs_copy(*operand, operands))
      copies[{operand->view.buffer, operand->written}].add(*operand);
  }
  Sequence steps(call);
  std::size_t outputs = 0;
  for (auto& [key, copied] : copies) {
    copied.fill(steps);
    outputs += copied.written ? copied.operands.size() : 0;
  }
  const auto step = [&] { return outputs-- == 0 ? steps.last() : steps.next(); };
  const clgemm_status status = attempt(step(), native);
  if (status == CLGEMM_OVERLAP) throw Refusal{invalid_buffer(last_output), true};
  require(status != CLGEMM_INVALID_BUFFER || blame == 0, blame);
  check(status);
  for (const auto& [key, copied] : copies) {
    for (const Operand* operand : copied.operands)
      if (copied.written) copied.write_back(step(), *operand);
  }
}

}  // namespace

Call Sequence::next() {
  Call step = call_;
  step.done = &events_.emplace_back()();
  call_.wait_for = {step.done, 1};
  return step;
}

cl_mem Sequence::temporary(Index bytes) {
  const cl::Device device = cl::CommandQueue(call_.queue, true).getInfo<CL_QUEUE_DEVICE>();
  return buffers_.emplace_back(
      runtime::make_buffer(context_of(call_), runtime::is_cpu(device), bytes))();
}

void Sequence::clear(cl_mem buffer, Index bytes) {
  const Call step = next();
  const cl_uchar zero = 0;
  check_cl(clEnqueueFillBuffer(step.queue, buffer, &zero, sizeof zero, 0, bytes, wait_count(step),
                               wait_list(step), step.done));
}

void check_operands(std::vector<Operand*> operands) {
  for (const Operand* operand : operands)
    require(operand->fault != invalid_dimension, invalid_dimension);
  std::ranges::sort(operands, {}, &Operand::name);
  for (const Operand* operand : operands) check_operand(*operand);
}

void serve(const Call& call, const std::vector<Operand*>& operands, const Native& native) {
  check_operands(operands);
  for (cl_event event : call.wait_for) require(event != nullptr, CL_INVALID_EVENT_WAIT_LIST);
  const clgemm_status status = attempt(call, native);
  if (status == CLGEMM_OVERLAP || status == CLGEMM_INVALID_BUFFER)
    return serve_on_copies(call, operands, native);
  check(status);
}

}  // namespace clgemm::compat
