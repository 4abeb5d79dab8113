#include "cli/bench/cuda.hpp"

namespace clgemm::cli::bench {
namespace {

int find_cuda_device(const Library& driver, const std::string& wanted) {
  checked(driver, "cuInit", 0U);
  int count = 0;
  checked(driver, "cuDeviceGetCount", &count);
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    int device = 0;
    std::array<char, 256> name{};
    checked(driver, "cuDeviceGet", &device, ordinal);
    checked(driver, "cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), device);
    if (wanted == name.data()) return device;
  }
  throw Unavailable(formatted("{} is not a CUDA device", wanted));
}

}  // namespace

Cuda::Cuda(const std::string& device_name) {
  constexpr int no_reduced_precision_sums = 16;
  checked(driver, "cuDevicePrimaryCtxRetain", &context, find_cuda_device(driver, device_name));
  checked(driver, "cuCtxSetCurrent", context);
  checked(cublas, "cublasCreate_v2", &handle);
  checked(cublas, "cublasSetMathMode", handle, no_reduced_precision_sums);
}

const Cuda& Cuda::of(const Device& device) {
  static const Cuda cuda(device.facts["name"].get<std::string>());
  checked(cuda.driver, "cuCtxSetCurrent", cuda.context);
  return cuda;
}

int Cuda::data_type(Type type) {
  switch (type) {
    case Type::f32: return 0;
    case Type::f64: return 1;
    case Type::f16: return 2;
    case Type::i8: return 3;
    case Type::c32: return 4;
    case Type::c64: return 5;
    case Type::i32: return 10;
    case Type::bf16: return 14;
    case Type::e4m3: return 28;
    case Type::e5m2: return 29;
    default: return -1;
  }
}

std::string Cuda::version() const {
  int number = 0;
  checked(cublas, "cublasGetVersion_v2", handle, &number);
  return formatted("{}.{}.{}", number / 10000, number / 100 % 100, number % 100);
}

Cuda::Owned Cuda::allocate(std::size_t bytes) const {
  void* memory = nullptr;
  checked(driver, "cuMemAlloc_v2", &memory, bytes);
  return {memory, [this](void* made) { driver.call<int>("cuMemFree_v2", made); }};
}

Cuda::Owned Cuda::upload(std::span<const std::byte> bytes) const {
  Owned memory = allocate(bytes.size());
  write(memory, bytes);
  return memory;
}

void Cuda::write(const Owned& memory, std::span<const std::byte> bytes) const {
  checked(driver, "cuMemcpyHtoD_v2", memory.get(), bytes.data(), bytes.size());
}

void Cuda::read(const Owned& memory, Bytes& bytes) const {
  checked(driver, "cuMemcpyDtoH_v2", bytes.data(), memory.get(), bytes.size());
}

void Cuda::finish() const { checked(driver, "cuCtxSynchronize"); }

CudaProduct::CudaProduct(const Device& device, std::shared_ptr<Task> task)
    : Contender(std::move(task)), cuda_(Cuda::of(device)) {
  if (product_.has_epilogue()) throw Unavailable("it is timed without an epilogue only");
  if (product_.a.layout.col_stride != 1 || product_.c.layout.col_stride != 1)
    throw Unavailable("it is timed with a row-major A and C only");
  if (product_.batch() != 1) throw Unavailable("it is timed without a batch only");
  for (std::size_t i = 0; i < memory_.size(); ++i) memory_[i] = cuda_.upload(workload_[i].bytes);
  peers_math_ = product_.math == F32Math::tf32 ? F32Math::tf32 : F32Math::strict;
}

void CudaProduct::use_way(std::size_t way) {
  way_ = way;
  restore();
}

void* CudaProduct::address(std::size_t operand, Index entry, Index row) const {
  const HostMatrix& host = workload_[operand];
  return static_cast<std::byte*>(memory_[operand].get()) +
         host.layout.index(entry, row, 0) * size_of(host.type);
}

void CudaProduct::write(std::size_t operand, const HostMatrix& from) {
  cuda_.write(memory_[operand], from.bytes);
}

void CudaProduct::read(std::size_t operand, HostMatrix& to) {
  cuda_.read(memory_[operand], to.bytes);
}

}  // namespace clgemm::cli::bench
