// The chosen device, and a workload on it.
#pragma once

#include "cli/json.hpp"
#include "cli/workload.hpp"

#include <CL/opencl.hpp>
#include <clgemm/clgemm.hpp>

namespace clgemm::cli {

struct Device {
  explicit Device(const Options& options);

  /// What the library would do. Throws its Error if it would refuse.
  Json explain(const Product& product, const std::string& plan) const;

  /// Of the plan's program. Null, if the library would refuse.
  Json source_of(const ProductOptions& product, const std::string& plan) const;

  /// Throws if the library would refuse the product, or its data would not fit.
  void check(const Product& product, const std::vector<std::string>& plans) const;

  cl::Device device;
  Json facts;
  cl::Context context;
  cl::CommandQueue queue;
  Handle handle;
};

cl::Buffer upload(const Device& device, const HostMatrix& matrix);
/// These wait for the copy.
void write_buffer(const Device& device, const cl::Buffer& buffer, const Bytes& bytes);
void read_buffer(const Device& device, const cl::Buffer& buffer, Bytes& bytes);

struct Buffers {
  Buffers(const Device& on, const Workload& of);

  /// Waits for the queue, and reads C.
  HostMatrix result() const;

  const Device& device;
  const Workload& workload;
  cl::Buffer a, b, c, bias;
};

/// The library's call on these buffers, ready to be made many times.
class Gemm {
 public:
  /// `product` is the workload's, or differs from it only in leaving something out.
  Gemm(const Buffers& buffers, const Product& product, const std::string& plan);

  void enqueue() const;

 private:
  const Device& device_;
  Scalar alpha_, beta_;
  Matrix a_, b_, c_;
  GemmOptions options_;
};

}  // namespace clgemm::cli
