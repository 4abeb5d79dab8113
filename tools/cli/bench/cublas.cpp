// cuBLAS, on the CUDA device that has the OpenCL device's name.
#include "cli/bench/blas_call.hpp"
#include "core/text.hpp"

namespace clgemm::cli {
namespace {

// Values from cuBLAS's and CUDA's headers.
constexpr int compute_f32 = 68;
constexpr int compute_f64 = 70;
constexpr int compute_i32 = 72;
constexpr int compute_tf32 = 77;
constexpr int not_supported = 15;
constexpr int default_algorithm = -1;
constexpr int no_reduced_precision_sums = 16;

int data_type(Type type) {
  switch (type) {
    case Type::f32: return 0;
    case Type::f64: return 1;
    case Type::f16: return 2;
    case Type::i8: return 3;
    case Type::c32: return 4;
    case Type::c64: return 5;
    case Type::i32: return 10;
    case Type::bf16: return 14;
  }
  return -1;
}

int compute_type(const Product& product) {
  if (is_integer(product.a.type)) return compute_i32;
  if (is_double(product.a.type)) return compute_f64;
  return product.math == F32Math::tf32 ? compute_tf32 : compute_f32;
}

/// Strict f32 is what split claims to match, and so is its peer.
Product as_cublas_computes(const Product& product) {
  return product.math == F32Math::split ? in_strict_math(product) : product;
}

template <class... Arguments>
void checked(const SharedLibrary& library, const std::string& function, Arguments... arguments) {
  const int status = library.call<int>(function, arguments...);
  if (status == not_supported && function.starts_with("cublasGemm"))
    throw Unavailable("it does not support these types in this layout");
  if (status != 0) throw Unavailable(formatted("{} returned {}", function, status));
}

class CuBlas : public Contender {
 public:
  CuBlas(const Device& device, const Workload& workload)
      : workload_(workload), call_(workload.product) {
    const int number = find_device(device.facts["name"].get<std::string>());
    void* context = nullptr;
    checked(driver_, "cuDevicePrimaryCtxRetain", &context, number);
    checked(driver_, "cuCtxSetCurrent", context);
    void* handle = nullptr;
    checked(cublas_, "cublasCreate_v2", &handle);
    handle_ = {handle, [this](void* made) { cublas_.call<int>("cublasDestroy_v2", made); }};
    checked(cublas_, "cublasSetMathMode", handle, no_reduced_precision_sums);
    a_ = upload(call_.swapped ? workload.b : workload.a);
    b_ = upload(call_.swapped ? workload.a : workload.b);
    c_ = upload(workload.c);
  }

  void enqueue() override {
    const Product& product = workload_.product;
    std::array<Scalar, 2> scalars;  // room for any type
    store_element(sum_type(product.a.type), &scalars[0], 0, product.alpha);
    store_element(sum_type(product.a.type), &scalars[1], 0, product.beta);
    const auto at = [](const Owned& memory, const BlasCall::Matrix& matrix, Type type) {
      return static_cast<std::byte*>(memory.get()) + matrix.offset * size_of(type);
    };
    std::byte* a = at(a_, call_.a, product.a.type);
    std::byte* b = at(b_, call_.b, product.b.type);
    std::byte* c = at(c_, call_.c, product.c.type);
    const int input = data_type(product.a.type);
    const int output = data_type(product.c.type);
    const auto gemm = [&](const char* function, auto... rest) {
      checked(cublas_, function, handle_.get(), static_cast<int>(call_.a.op),
              static_cast<int>(call_.b.op), call_.m, call_.n, call_.k, &scalars[0], rest...,
              compute_type(product), default_algorithm);
    };
    if (call_.batch == 1) {
      gemm("cublasGemmEx", a, input, call_.a.ld, b, input, call_.b.ld, &scalars[1], c, output,
           call_.c.ld);
    } else {
      gemm("cublasGemmStridedBatchedEx", a, input, call_.a.ld, call_.a.stride, b, input, call_.b.ld,
           call_.b.stride, &scalars[1], c, output, call_.c.ld, call_.c.stride, call_.batch);
    }
  }

  void finish() override { checked(driver_, "cuCtxSynchronize"); }

  reference::Verdict verify() override {
    HostMatrix result(workload_.c.type, workload_.c.layout);
    checked(driver_, "cuMemcpyDtoH_v2", result.bytes.data(), c_.get(), result.bytes.size());
    return workload_.verify(result, as_cublas_computes(workload_.product));
  }

  std::string detail() const override {
    int version = 0;
    checked(cublas_, "cublasGetVersion_v2", handle_.get(), &version);
    const Product& product = workload_.product;
    const std::string math =
        product.math == F32Math::strict
            ? ""
            : formatted(", {} math", name_of(as_cublas_computes(product).math));
    return formatted("cuBLAS {}.{}.{}{}", version / 10000, version / 100 % 100, version % 100,
                     math);
  }

 private:
  using Owned = std::shared_ptr<void>;

  int find_device(const std::string& wanted) const {
    checked(driver_, "cuInit", 0U);
    int count = 0;
    checked(driver_, "cuDeviceGetCount", &count);
    for (int ordinal = 0; ordinal < count; ++ordinal) {
      int device = 0;
      std::array<char, 256> name{};
      checked(driver_, "cuDeviceGet", &device, ordinal);
      checked(driver_, "cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), device);
      if (wanted == name.data()) return device;
    }
    throw Unavailable(formatted("{} is not a CUDA device", wanted));
  }

  Owned upload(const HostMatrix& matrix) {
    void* memory = nullptr;
    checked(driver_, "cuMemAlloc_v2", &memory, matrix.bytes.size());
    Owned owned(memory, [this](void* made) { driver_.call<int>("cuMemFree_v2", made); });
    checked(driver_, "cuMemcpyHtoD_v2", memory, matrix.bytes.data(), matrix.bytes.size());
    return owned;
  }

  SharedLibrary driver_{"libcuda.so.1"};
  SharedLibrary cublas_{"libcublas.so.13", "libcublas.so.12", "/usr/local/cuda/lib64/libcublas.so",
                        "libcublas.so"};
  const Workload& workload_;
  BlasCall call_;
  Owned handle_, a_, b_, c_;
};

}  // namespace

std::unique_ptr<Contender> make_cublas(const Device& device, const Workload& workload) {
  return std::make_unique<CuBlas>(device, workload);
}

}  // namespace clgemm::cli
