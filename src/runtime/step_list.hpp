// What a call of any routine comes down to: steps whose kernels are built and proved, and the
// scratch memory that they need. Nothing is enqueued until the list is whole.
#pragma once

#include "core/device_facts.hpp"
#include "runtime/chain.hpp"
#include "runtime/program_source.hpp"
#include "runtime/scratch.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <list>
#include <optional>
#include <variant>
#include <vector>

namespace clgemm::runtime {

class Trial;

/// Lists a small problem that takes a kernel through all of its loops, and says what must come of
/// it.
using Proof = std::function<void(Trial&)>;

struct Kernel {
  Kernel(const cl::Program& program, const char* name, const cl::Device& device);

  cl::Kernel handle;
  Index max_group_size, local_bytes;  ///< As compiled.
};

/// What a kernel takes: a struct, and then buffers. These may be null, or scratch_buffer().
class Arguments {
 public:
  Arguments() = default;
  template <class Block>
  Arguments(const Block& block, std::initializer_list<cl_mem> buffers) {
    static_assert(sizeof block <= most_bytes);
    add_member(block);
    for (cl_mem buffer : buffers) add_buffer(buffer);
  }

  template <class Member>
  void add_member(const Member& member) {
    static_assert(sizeof member % sizeof(cl_long) == 0, "compilers agree on structs without gaps");
    if (bytes_ + sizeof member > most_bytes)
      throw Error(Status::internal_error, "too many arguments");
    std::memcpy(block_.data() + bytes_, &member, sizeof member);
    bytes_ += sizeof member;
  }
  /// A long: the byte of the scratch at which the counters start.
  void add_counters() {
    counters_at_ = bytes_;
    add_member(Index{});
  }
  void add_buffer(cl_mem buffer) { buffers_.at(count_++) = buffer; }

  bool takes_counters() const { return counters_at_.has_value(); }
  /// With what stands for the scratch and its counters filled in.
  Arguments on(const Scratch& scratch) const;

  std::span<const std::byte> block() const { return {block_.data(), bytes_}; }
  std::span<const cl_mem> buffers() const { return {buffers_.data(), count_}; }

  static constexpr std::size_t most_buffers = 12;

 private:
  /// Only the extras of a product go beyond argument_bytes, to what the full profile promises.
  static constexpr std::size_t most_bytes = 2 * argument_bytes - most_buffers * sizeof(cl_ulong);

  std::array<std::byte, most_bytes> block_{};
  std::array<cl_mem, most_buffers> buffers_{};
  std::size_t bytes_ = 0, count_ = 0;
  std::optional<std::size_t> counters_at_;
};

/// A buffer that successive uploads on an in-order queue share.
struct UploadBuffer {
  /// Does nothing if the buffer is known to hold these bytes, as when a caller repeats a list.
  void write(Chain& chain, const std::vector<std::byte>& bytes);

  cl::Buffer buffer;
  std::vector<std::byte> contents;
  cl::Event written;
};

/// The executor has one for each try at a call, and a Trial is one too.
class StepList {
 public:
  StepList(const StepList&) = delete;
  virtual ~StepList() = default;

  const DeviceFacts& device() const { return device_; }
  const cl::Context& context() const { return context_; }

  /// Throws an Error if the kernel cannot be had, or cannot run such work-groups. Another may then
  /// be asked for.
  const Kernel& kernel(const Program& program, const char* name, const Grid& grid,
                       const Proof& proof);

  /// What plans are to be made for.
  virtual Index scratch_limit() const = 0;
  /// Whether so much scratch can be had just now, and if not, why.
  virtual std::optional<Error> why_no_room(Index bytes) = 0;
  /// The steps will use the first so many bytes of scratch_buffer().
  void use_scratch(Index bytes);
  /// The same, and the counters, which will lie somewhere beyond those bytes.
  void use_counters(Index beyond);

  void launch(const Kernel& kernel, const Grid& grid, const Arguments& arguments,
              bool writes_output);
  void zero_scratch(Index offset, Index bytes);
  /// A copy of host memory, for the steps to read until the next is made.
  cl_mem upload(std::span<const std::byte> bytes);

  /// Forgets the steps so far.
  void clear();
  bool empty() const { return steps_.empty(); }

  /// Whether kernels that can do without counters may have them.
  bool lends_counters = true;

 protected:
  StepList(const DeviceFacts& device, const cl::Context& context)
      : device_(device), context_(context) {}

  virtual const Kernel& find_kernel(const Program& program, const char* name,
                                    const Proof& proof) = 0;
  /// One that successive uploads of so many bytes may share, or null.
  virtual UploadBuffer* upload_buffer(std::size_t /*bytes*/) { return nullptr; }

  std::size_t size() const { return steps_.size(); }
  Index scratch_bytes() const { return scratch_bytes_; }

  /// How far enqueue() has come.
  struct Progress {
    const Kernel* kernel = nullptr;  ///< That of the last launch that it tried.
    bool wrote = false;              ///< A launch that can write the output is in the queue.
  };
  void enqueue(Chain& chain, Scratch& scratch, Progress& progress) const;

 private:
  struct Launch {
    const Kernel* kernel;
    Grid grid;
    Arguments arguments;
    bool writes_output;
  };
  struct Zero {
    Index offset, bytes;
  };
  struct Upload {
    UploadBuffer* to;
    std::vector<std::byte> bytes;
  };

  void touch_scratch();

  const DeviceFacts& device_;
  const cl::Context& context_;
  /// Steps are large, and a list of products may have millions: a vector would double its way
  /// there.
  std::list<std::variant<Launch, Zero, Upload>> steps_;
  std::vector<cl::Buffer> uploads_;
  Index scratch_bytes_ = 0, bytes_without_counters_ = 0;
  bool writes_output_ = false, touches_scratch_ = false;
};

}  // namespace clgemm::runtime
