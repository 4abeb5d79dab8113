// The chosen device, and a workload on it.
#pragma once

#include "cli/print.hpp"
#include "cli/workload.hpp"
#include "platform/memory.hpp"

#include <CL/opencl.hpp>
#include <clgemm/clgemm.hpp>

#include <map>

namespace clgemm::cli {

/// Throws UsageError unless the process may still allocate so much: a driver would abort instead.
void require_spare_memory(std::size_t bytes = platform::compilers_memory);

/// The first use of OpenCL, for which there must be room.
cl::Device chosen_device(const Options& options);

/// As Device::explain, for the device that a file describes. It does not use OpenCL.
Json explain_for(const std::string& facts_file, const Product& product, const std::string& plan);

struct Device {
  explicit Device(const Options& options);

  bool is_cpu() const { return facts["kind"] == "cpu"; }

  /// What the library would do. Throws its Error if it would refuse.
  Json explain(const Product& product, const std::string& plan) const;

  /// Of the plan's program. Null, if the library would refuse.
  Json source_of(const ProductOptions& product, const std::string& plan) const;

  /// Throws if the library would refuse the product, or its data would not fit.
  void check(const Product& product, const Names& plans) const;
  /// Throws UsageError if the machine, or its container, has too little for such operands. Linux
  /// would grant it, and then kill the process.
  void require_host_memory(double operand_bytes) const;
  /// Checks the product before memory is spent on it.
  Workload random_workload(const ProductOptions& options) const;

  cl::Device device;
  Json facts;
  cl::Context context;
  cl::CommandQueue queue;
  Handle handle;

 private:
  /// That of B, or else of A transposed, without a buffer.
  Matrix prepared_view(const Product& product, bool b) const;

  mutable std::map<std::pair<std::string, bool>, Matrix> prepared_views_;
};

cl::Buffer upload(const Device& device, const HostMatrix& matrix);
/// These wait for the copy.
void write_buffer(const Device& device, const cl::Buffer& buffer, const Bytes& bytes);
void read_buffer(const Device& device, const cl::Buffer& buffer, Bytes& bytes);

struct Buffers : ByRole<cl::Buffer> {
  Buffers(const Device& on, const Workload& of);

  /// Enqueues `product` each time it is called. That is the workload's, or leaves something out.
  std::function<void()> call(const std::string& plan, const Product& product,
                             const Handle& handle) const;
  std::function<void()> call(const std::string& plan, const Product& product) const {
    return call(plan, product, device.handle);
  }
  std::function<void()> call(const std::string& plan) const { return call(plan, workload.product); }
  /// Puts back what a call has written.
  void restore() const;
  /// Waits for the queue.
  Results results() const;

  const Device& device;
  const Workload& workload;
  std::optional<PreparedWeights> prepared_a, prepared_b;  ///< The former is of A transposed.
};

}  // namespace clgemm::cli
