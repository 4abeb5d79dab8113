#include "runtime/trial.hpp"

#include "core/arithmetic.hpp"
#include "core/blocks.hpp"
#include "core/text.hpp"
#include "runtime/scratch.hpp"

#include <algorithm>
#include <limits>

namespace clgemm::runtime {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// Calls visit(entry, row, col, index) for each stored element, until it returns false.
template <class Visit>
void each_stored(const Layout& layout, const Structure& structure, Visit visit) {
  const Region region(layout, structure);
  for (Index entry = 0; entry < (layout.batch_stride == 0 ? 1 : layout.batch); ++entry) {
    for (Index row = 0; row < region.stored_rows(); ++row) {
      for (Index col = region.first_col(row); col < region.end_col(row); ++col)
        if (!visit(entry, row, col, region.index(entry, row, col))) return;
    }
  }
}

bool has_zero_counters(const Scratch& scratch, const cl::CommandQueue& queue) {
  std::vector<cl_uint> counters(most_counters);
  queue.enqueueReadBuffer(scratch.buffer, CL_TRUE, scratch.counters(), counter_bytes,
                          counters.data());
  return std::ranges::count(counters, 0) == most_counters;
}

}  // namespace

Scalar small_value(Type type, Index salt, Index i, Index j) {
  std::uint64_t bits = (salt * 7919 + i) * 104729 + j + 1;
  for (int round = 0; round < 2; ++round) bits = (bits ^ bits >> 29) * 0x9e3779b97f4a7c15;
  const auto part = [&](int shift) {
    return static_cast<double>((bits >> shift & 0xffff) % 5) - 2;
  };
  return {part(48), is_complex(type) ? part(32) : 0};
}

Verdict Trial::run(const Proof& proof, const cl::Program& program, const cl::CommandQueue& queue,
                   const DeviceFacts& device) {
  const cl::Context context = context_of(queue);
  Trial trial(program, queue, context, device);
  proof(trial);
  if (trial.expectations_.empty()) throw Error(Status::internal_error, "a proof expects nothing");

  Scratch scratch{{}, trial.scratch_bytes()};
  if (scratch.bytes > 0) scratch.buffer = make_scratch(context, device, scratch.bytes);
  const Events none;
  Chain chain(queue, none);
  Progress progress;
  trial.enqueue(chain, scratch, progress);

  Verdict verdict;
  for (const auto& [name, kernel] : trial.kernels_) verdict.kernels.insert(name);
  // Each is read even after a wrong one, so that the queue is idle at the end.
  for (const Expectation& expected : trial.expectations_) {
    if (auto wrong = trial.what_is_wrong(expected); !verdict.wrong)
      verdict.wrong = std::move(wrong);
  }
  if (!verdict.wrong && scratch.counters_filled() != nullptr && !has_zero_counters(scratch, queue))
    verdict.wrong = "it left a counter that is not 0";
  return verdict;
}

Trial::Matrix Trial::matrix(Type type, Index rows, Index cols, Index batch, const Storage& storage,
                            const Values& values) {
  const auto [lines, length] = storage.by_rows ? std::pair(rows, cols) : std::pair(cols, rows);
  const Index step = storage.strided ? 2 : 1, margin = storage.alignment;
  const Index pitch = round_up(length * step + 1, storage.alignment);
  Layout layout{lines,  length, storage.structure.packed ? 0 : pitch, step,
                margin, batch,  storage.shared ? 0 : lines * pitch};
  if (!storage.by_rows) layout = layout.transposed();

  HostMatrix host(type, Layout::dense(1, margin + (batch * lines + 1) * pitch));
  host.fill({not_a_number, not_a_number});
  // An output has another NaN, so that a stray write shows even if it comes from the inputs' gaps.
  if (!values && !is_integer(type)) std::memset(host.bytes.data(), 0xff, host.bytes.size());
  if (values) {
    each_stored(layout, storage.structure, [&](Index entry, Index row, Index col, Index index) {
      const Scalar value = values(entry, row, col);
      store_element(type, host.bytes.data(), index, storage.conjugate ? std::conj(value) : value);
      return true;
    });
  }
  return place(std::move(host), layout, storage);
}

Trial::Matrix Trial::blocks(Type type, Index lines, Index length, Index batch,
                            const Storage& storage, Index period) {
  const Format format = format_of(type);
  const Index margin = storage.alignment * format.block_length,
              pitch = round_up(length + 1, margin);
  const Layout layout{lines, length, pitch, 1, margin, batch, storage.shared ? 0 : lines * pitch};
  HostMatrix host(type, Layout::dense(1, margin + (batch * lines + 1) * pitch));
  std::memset(host.bytes.data(), 0xff, host.bytes.size());  // No block of these is finite.
  salt_ += 8;
  each_stored({lines, length / format.block_length, 0, 0, 0, batch, layout.batch_stride}, {},
              [&](Index entry, Index line, Index block, Index) {
                const Index index = layout.index(entry, line, block * format.block_length);
                draw_exact_block(type, host.bytes.data() + format.bytes(index),
                                 ((salt_ + entry) * period + line % period) * length + block);
                return true;
              });
  return place(std::move(host), storage.by_rows ? layout : layout.transposed(), storage);
}

Trial::Matrix Trial::place(HostMatrix memory, const Layout& layout, const Storage& storage) {
  cl::Buffer buffer(context(), CL_MEM_COPY_HOST_PTR, memory.bytes.size(), memory.bytes.data());
  const auto& [host, kept] = memories_.emplace_back(Memory{std::move(memory), std::move(buffer)});
  return {{"", kept(), host.type, layout, storage.conjugate, storage.structure},
          {host.bytes.data(), host.type, layout, storage.conjugate}};
}

Values Trial::small_values(Type type) {
  salt_ += 8;
  return [type, salt = salt_](Index entry, Index row, Index col) {
    return small_value(type, salt + entry, row, col);
  };
}

void Trial::expect(const Matrix& output, Values values, Match match) {
  expectations_.push_back({output.view, std::move(values), match});
}

const Kernel& Trial::find_kernel(const Program& /*program*/, const char* name,
                                 const Proof& /*proof*/) {
  return kernels_.try_emplace(name, program_, name, device_of(queue_)).first->second;
}

std::optional<std::string> Trial::what_is_wrong(const Expectation& expected) const {
  const View& view = expected.view;
  const Memory& memory =
      *std::ranges::find(memories_, view.buffer, [](const Memory& one) { return one.buffer(); });
  const Bytes& before = memory.host.bytes;
  Bytes after(before.size());
  queue_.enqueueReadBuffer(memory.buffer, CL_TRUE, 0, after.size(), after.data());

  const double tolerance = expected.match == Match::exactly ? 0
                           : is_16_bit(view.type)           ? 0x1p-7
                                                            : 0x1p-16;
  const Index size = size_of(view.type);
  std::optional<std::string> wrong;
  each_stored(view.layout, view.structure, [&](Index entry, Index row, Index col, Index index) {
    const Scalar stored = load_element(view.type, after.data(), index);
    const Scalar got = view.conjugate ? std::conj(stored) : stored;
    const Scalar want = round_to(view.type, expected.values(entry, row, col));
    std::copy_n(before.data() + index * size, size, after.data() + index * size);
    if (got == want || std::abs(got - want) <= tolerance * std::max(std::abs(want), 1.0))
      return true;
    wrong = formatted("in a {} x {} result, element ({}, {}) of entry {} is {}{:+}i, not {}{:+}i",
                      view.layout.rows, view.layout.cols, row, col, entry, got.real(), got.imag(),
                      want.real(), want.imag());
    return false;
  });
  if (wrong || std::memcmp(after.data(), before.data(), after.size()) == 0) return wrong;
  const auto changed = std::mismatch(after.begin(), after.end(), before.begin()).first;
  return formatted("it wrote outside its result, at index {}", (changed - after.begin()) / size);
}

}  // namespace clgemm::runtime
