// cuBLAS, on the CUDA device that has the OpenCL device's name.
#include "cli/bench/blas_call.hpp"
#include "cli/bench/routine_contender.hpp"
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
constexpr int tf32_math = 3;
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

using Owned = std::shared_ptr<void>;

/// The libraries, and a context and a handle that last as long as the process.
struct Cuda {
  explicit Cuda(const std::string& device_name) {
    const int number = find_device(device_name);
    checked(driver, "cuDevicePrimaryCtxRetain", &context, number);
    make_current();
    checked(cublas, "cublasCreate_v2", &handle);
    checked(cublas, "cublasSetMathMode", handle, no_reduced_precision_sums);
  }

  /// A process benchmarks one device.
  static const Cuda& of(const Device& device) {
    static const Cuda cuda(device.facts["name"].get<std::string>());
    cuda.make_current();
    return cuda;
  }

  void make_current() const { checked(driver, "cuCtxSetCurrent", context); }

  int find_device(const std::string& wanted) const {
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

  std::string version() const {
    int number = 0;
    checked(cublas, "cublasGetVersion_v2", handle, &number);
    return formatted("cuBLAS {}.{}.{}", number / 10000, number / 100 % 100, number % 100);
  }

  void write(const Owned& memory, std::span<const std::byte> bytes) const {
    checked(driver, "cuMemcpyHtoD_v2", memory.get(), bytes.data(), bytes.size());
  }

  void read(const Owned& memory, Bytes& bytes) const {
    checked(driver, "cuMemcpyDtoH_v2", bytes.data(), memory.get(), bytes.size());
  }

  Owned upload(std::span<const std::byte> bytes) const {
    void* memory = nullptr;
    checked(driver, "cuMemAlloc_v2", &memory, bytes.size());
    Owned owned(memory, [this](void* made) { driver.call<int>("cuMemFree_v2", made); });
    write(owned, bytes);
    return owned;
  }

  void finish() const { checked(driver, "cuCtxSynchronize"); }

  SharedLibrary driver{"libcuda.so.1"};
  SharedLibrary cublas{"libcublas.so.13", "libcublas.so.12", "/usr/local/cuda/lib64/libcublas.so",
                       "libcublas.so"};
  void* context = nullptr;
  void* handle = nullptr;
};

/// What stands for the types in the name of a GEMV; nothing if there is none.
std::string gemv_letters(const Product& product) {
  const bool widens = product.c.type != product.a.type;
  switch (product.a.type) {
    case Type::f32: return "S";
    case Type::f64: return "D";
    case Type::c32: return "C";
    case Type::c64: return "Z";
    case Type::f16: return widens ? "HSS" : "HSH";
    case Type::bf16: return widens ? "TSS" : "TST";
    default: return "";
  }
}

class CuBlas : public GemmContender {
 public:
  CuBlas(const Device& device, const Workload& workload)
      : GemmContender(workload),
        cuda_(Cuda::of(device)),
        workload_(workload),
        call_(workload.product),
        a_(cuda_.upload((call_.swapped ? workload.b : workload.a).bytes)),
        b_(cuda_.upload((call_.swapped ? workload.a : workload.b).bytes)),
        c_(cuda_.upload(workload.c.bytes)) {
    const Product& product = workload.product;
    store_element(sum_type(product.a.type), &alpha_, 0, product.alpha);
    store_element(sum_type(product.a.type), &beta_, 0, product.beta);
  }

  std::size_t ways() const override {
    return call_.as_gemv() && !gemv_letters(workload_.product).empty() ? 2 : 1;
  }
  void use_way(std::size_t way) override {
    gemv_ = way == 1 ? call_.as_gemv() : std::nullopt;
    cuda_.write(c_, workload_.c.bytes);
    finish();
  }

  void enqueue() override {
    const Product& product = workload_.product;
    const auto at = [](const Owned& memory, const BlasCall::Matrix& matrix, Type type) {
      return static_cast<std::byte*>(memory.get()) + matrix.offset * size_of(type);
    };
    std::byte* a = at(a_, call_.a, product.a.type);
    std::byte* b = at(b_, call_.b, product.b.type);
    std::byte* c = at(c_, call_.c, product.c.type);
    gemv_ ? call_gemv(*gemv_, a, b, c) : call_gemm(a, b, c);
  }

  void finish() override { cuda_.finish(); }

  reference::Verdict verify() override {
    HostMatrix result = workload_.room_for_result();
    cuda_.read(c_, result.bytes);
    return workload_.verify(result, as_cublas_computes(workload_.product));
  }

  std::string detail() const override {
    const Product& product = workload_.product;
    const std::string math =
        product.math == F32Math::strict
            ? ""
            : formatted(", {} math", name_of(as_cublas_computes(product).math));
    return cuda_.version() + math + (gemv_ ? "; GEMV" : "");
  }

 private:
  void call_gemm(std::byte* a, std::byte* b, std::byte* c) const {
    const Product& product = workload_.product;
    const int input = data_type(product.a.type);
    const int output = data_type(product.c.type);
    const auto gemm = [&](const char* function, auto... rest) {
      checked(cuda_.cublas, function, cuda_.handle, static_cast<int>(call_.a.op),
              static_cast<int>(call_.b.op), call_.m, call_.n, call_.k, &alpha_, rest...,
              compute_type(product), default_algorithm);
    };
    if (call_.batch == 1) {
      gemm("cublasGemmEx", a, input, call_.a.ld, b, input, call_.b.ld, &beta_, c, output,
           call_.c.ld);
    } else {
      gemm("cublasGemmStridedBatchedEx", a, input, call_.a.ld, call_.a.stride, b, input, call_.b.ld,
           call_.b.stride, &beta_, c, output, call_.c.ld, call_.c.stride, call_.batch);
    }
  }

  void call_gemv(const BlasCall::Gemv& v, std::byte* a, std::byte* b, std::byte* y) const {
    const Product& product = workload_.product;
    const auto [matrix, x] = v.matrix_is_a ? std::pair(a, b) : std::pair(b, a);
    const Index matrix_stride = (v.matrix_is_a ? call_.a : call_.b).stride;
    const Index x_stride = (v.matrix_is_a ? call_.b : call_.a).stride;
    const std::string name = "cublas" + gemv_letters(product) + "gemv";
    const auto op = static_cast<int>(v.op);
    // The 16-bit types have only the batched call.
    if (call_.batch == 1 && !is_16_bit(product.a.type)) {
      checked(cuda_.cublas, name + "_v2", cuda_.handle, op, v.rows, v.cols, &alpha_, matrix, v.ld,
              x, v.x_step, &beta_, y, v.y_step);
    } else {
      checked(cuda_.cublas, name + "StridedBatched", cuda_.handle, op, v.rows, v.cols, &alpha_,
              matrix, v.ld, matrix_stride, x, v.x_step, x_stride, &beta_, y, v.y_step,
              call_.c.stride, call_.batch);
    }
  }

  const Cuda& cuda_;
  const Workload& workload_;
  BlasCall call_;
  Owned a_, b_, c_;
  Scalar alpha_, beta_;  ///< Room for any type; they hold the sum's.
  std::optional<BlasCall::Gemv> gemv_;
};

/// `spare` is an output beside B. GEAM adds two matrices, of which the second may be the result.
constexpr Form forms[] = {
    {"trmm", "", "side triangle op_a diagonal m n alpha A B B", "in place"},
    {"trmm", "", "side triangle op_a diagonal m n alpha A B spare", "out of place"},
    {"omatcopy", "geam", "op_a 0 rows cols alpha A zero B B"},
    {"gemm_list", "", ""},
    {"gemm_list", "gemmGroupedBatched",
     "op_a[] op_b[] m[] n[] k[] alpha[] A[] B[] beta[] C[] batch 1[]"},
};

class CuBlasRoutine : public RoutinePeer {
 public:
  CuBlasRoutine(const Cuda& cuda, Task& task)
      : RoutinePeer(task, {cuda.cublas,
                           cuda.version() + (uses_tf32(task) ? ", tf32 math" : ""),
                           symbol,
                           {.no_transpose = 0, .upper = 1, .lower = 0, .non_unit = 0, .left = 0},
                           forms}),
        cuda_(cuda) {
    const Routine& routine = task.routine;
    if (routine.has("order") && spec_.order == Order::row_major)
      throw Unavailable("it is column-major only");
    // With a result on the host, each call would wait. Scalars on the host let it skip work.
    const bool on_device =
        routine.has("result") || routine.has("param") || routine.kind == Routine::Kind::scalars;
    checked(cuda.cublas, "cublasSetPointerMode_v2", cuda.handle, on_device ? 1 : 0);
    checked(cuda.cublas, "cublasSetMathMode", cuda.handle, uses_tf32(task) ? tf32_math : 0);
    memory_.reserve(operands_.size());
    for (const exercise::Operand& operand : operands_)
      memory_.push_back(cuda.upload(operand.host.bytes));
  }

  void finish() override { cuda_.finish(); }

 private:
  static bool uses_tf32(const Task& task) {
    return task.exercise.spec.math == F32Math::tf32 && task.routine.computes();
  }

  static std::string symbol(const std::string& name) {
    const bool is_extension = name.ends_with("geam") || name.ends_with("Batched");
    return "cublas" + capitalised(name, 0) + (is_extension ? "" : "_v2");
  }

  std::string framed(std::string arguments) const override { return "handle " + arguments; }

  void add(ForeignCall& call, std::string_view word, Index entry) override {
    if (word == "order") return;
    if (word == "handle") return call.add_pointer(cuda_.handle);
    if (word == "rows") return RoutinePeer::add(call, spec_.transpose_a ? "n" : "m", entry);
    if (word == "cols") return RoutinePeer::add(call, spec_.transpose_a ? "m" : "n", entry);
    if (word != "spare") return RoutinePeer::add(call, word, entry);
    const std::size_t b = index_of("B");
    if (!spare_) spare_ = cuda_.upload(operands_[b].host.bytes);
    call.add_pointer(address(spare_, b, start_of(b, entry)));
    call.add_integer(operands_[b].ld);
  }

  std::byte* address(const Owned& memory, std::size_t operand, Index element) const {
    return static_cast<std::byte*>(memory.get()) + element * size_of(operands_[operand].host.type);
  }

  void add_scalar(ForeignCall& call, Scalar value, Type type) override {
    call.add_pointer(keep({&value, 1}, type));
  }

  void add_place(ForeignCall& call, std::size_t operand, Index element) override {
    call.add_pointer(address(memory_[operand], operand, element));
  }

  void add_places(ForeignCall& call, std::size_t operand,
                  const std::vector<Index>& elements) override {
    std::vector<std::byte*> addresses(elements.size());
    std::ranges::transform(elements, addresses.begin(),
                           [&](Index one) { return address(memory_[operand], operand, one); });
    call.add_pointer(arrays_.emplace_back(cuda_.upload(std::as_bytes(std::span(addresses)))).get());
    const std::vector<Scalar> lds(elements.size(), narrow(operands_[operand].ld));
    call.add_pointer(keep(lds, Type::i32));
  }

  void make(const ForeignCall& call, Index) override {
    if (const int status = call.make<int>(); status != 0)
      throw Unavailable(formatted("it returned {}", status));
  }

  void write(std::size_t operand) override {
    cuda_.write(memory_[operand], operands_[operand].host.bytes);
  }

  void read(std::size_t operand, HostMatrix& result) override {
    cuda_.read(form().arguments.ends_with("spare") ? spare_ : memory_[operand], result.bytes);
    // Its searches count from 1.
    if (result.type == Type::i32)
      result.generate([&](Index entry, Index, Index) { return result.at(entry, 0, 0) - 1.0; });
  }

  const Cuda& cuda_;
  std::vector<Owned> memory_, arrays_;
  Owned spare_;
};

}  // namespace

std::string describe_cublas(const Device& device) { return Cuda::of(device).version(); }

std::unique_ptr<Contender> make_cublas(const Device& device, const Workload& workload) {
  return std::make_unique<CuBlas>(device, workload);
}

std::unique_ptr<Contender> make_cublas(const Device& device, Task& task) {
  return std::make_unique<CuBlasRoutine>(Cuda::of(device), task);
}

}  // namespace clgemm::cli
