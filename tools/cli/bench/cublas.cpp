// cuBLAS, for all that BLAS's words can say.
#include "cli/bench/cuda.hpp"

namespace clgemm::cli::bench {
namespace {

constexpr int tf32_math = 3;

std::string describe_cublas(const Device& device) { return "cuBLAS " + Cuda::of(device).version(); }

class CuBlas : public Peer {
 public:
  CuBlas(const Device& device, std::shared_ptr<Task> task)
      : Peer(std::move(task), Cuda::of(device).cublas, describe_cublas(device)),
        cuda_(Cuda::of(device)) {
    // Strict f32 is what split claims to match, and so is its peer.
    if (call_.math == F32Math::tf32 && call_.routine.computes()) peers_math_ = F32Math::tf32;
    if (peers_math_ == F32Math::tf32 || (call_.is_gemm() && call_.math != F32Math::strict))
      description_ += formatted(", {} math", name_of(*peers_math_));
    call_.is_gemm() ? offer_product() : offer_routine();
    for (const Task::Data& operand : task_->operands)
      memory_.push_back(cuda_.upload(operand.host->bytes));
  }

  void finish() override { cuda_.finish(); }

 private:
  void offer_product() {
    const Type type = call_.type;
    call_.arguments["algorithm"] = Index{Cuda::default_algorithm};
    call_.arguments["sums"] = Index{is_integer(type)               ? Cuda::compute_i32
                                    : is_double(type)              ? Cuda::compute_f64
                                    : peers_math_ == F32Math::tf32 ? Cuda::compute_tf32
                                                                   : Cuda::compute_f32};
    const bool batched = call_.batch > 1;
    offer(batched ? "cublasGemmStridedBatchedEx" : "cublasGemmEx",
          formatted("handle op_a op_b m n k alpha A B beta C{} sums algorithm",
                    batched ? " batch" : ""));
    if (!call_.is_gemv() || is_integer(type)) return;

    const bool widens = task_->operands.back().host->type != type;
    const std::string name = type == Type::f16    ? (widens ? "HSSgemv" : "HSHgemv")
                             : type == Type::bf16 ? (widens ? "TSSgemv" : "TSTgemv")
                                                  : capitalised(blas_name("gemv"));
    // The 16-bit types have only the batched call.
    const bool strided = batched || is_16_bit(type);
    offer("cublas" + name + (strided ? "StridedBatched" : "_v2"),
          formatted("handle op rows cols alpha matrix x beta y{}", strided ? " batch" : ""),
          "; GEMV");
  }

  void offer_routine() {
    const exercise::Routine& routine = call_.routine;
    const std::string words = "handle " + blas_words();
    const auto symbol = [](const std::string& name) { return "cublas" + capitalised(name); };
    if (routine.name == "trmm") {
      // `spare` is an output beside B.
      offer(symbol(blas_name() + "_v2"), words + " B", ", in place");
      offer(way().symbol, words + " spare", ", out of place");
    } else if (routine.name == "omatcopy") {
      // GEAM adds two matrices, of which the second may be the result.
      call_.arguments.insert({{"plain", Cblas::plain}, {"zero", Scalars{call_.type, {0}}}});
      const char* extents = call_.get<Cblas>("op_a") == Cblas::plain ? "m n" : "n m";
      offer(symbol(blas_name("geam")), formatted("handle op_a plain {} alpha A zero B B", extents));
    } else {
      offer(symbol(blas_name() + "_v2"), words);
    }
    if (routine.name == "gemm_list") {
      call_.arguments["one"] = Index{1};
      offer(symbol(blas_name("gemmGroupedBatched")),
            "handle op_a[] op_b[] m[] n[] k[] alpha[] A[] B[] beta[] C[] batch one[]");
    }
    if (routine.has("order") && call_.get<Cblas>("order") == Cblas::row_major)
      throw Unavailable("it is column-major only");
    // With a result on the host, each call would wait. Scalars on the host let it skip work.
    const bool on_device = routine.has("result") || routine.has("param") || routine.name == "rotg";
    checked(cuda_.cublas, "cublasSetPointerMode_v2", cuda_.handle, on_device ? 1 : 0);
    checked(cuda_.cublas, "cublasSetMathMode", cuda_.handle,
            peers_math_ == F32Math::tf32 ? tf32_math : 0);
  }

  void add(const std::string& word) override {
    if (word == "order") return;
    if (word == "handle") return function_.add(cuda_.handle);
    if (word != "spare") return Peer::add(word);
    const auto& b = call_.get<Place>("B");
    if (!spare_) spare_ = cuda_.upload(task_->operands[b.operand].host->bytes);
    function_.add(addresses(b, spare_.get()));
    function_.add(narrow(*b.step));
  }

  /// Its enumerations count from 0, and the lower triangle comes first.
  int constant(Cblas value) const override {
    if (value == Cblas::lower || value == Cblas::upper) return value == Cblas::upper ? 1 : 0;
    return static_cast<int>(value) % 10 - 1;
  }

  void add_scalars(const Scalars& scalars) override {
    function_.add_addresses(scalars.type, scalars.values);
  }

  void add_place(const Place& place) override {
    function_.add(addresses(place, memory_[place.operand].get()));
    if (way().symbol.ends_with("Ex"))
      function_.add(Cuda::data_type(task_->operands[place.operand].host->type));
    if (place.step) function_.add(narrow(*place.step));
    if (takes_strides()) function_.add(place.stride);
  }

  void add_array(const Place& place) override {
    const std::vector<std::byte*> all = addresses(place, memory_[place.operand].get());
    function_.add(arrays_.emplace_back(cuda_.upload(std::as_bytes(std::span(all)))).get());
    function_.add_array(Type::i32, std::vector<Scalar>(call_.batch, narrow(*place.step)));
  }

  void take(double status, Index) override {
    if (status == Cuda::not_supported && way().symbol.starts_with("cublasGemm"))
      throw Unavailable("it does not support these types in this layout");
    if (status != 0) throw Unavailable(formatted("{} returned {:.0f}", way().symbol, status));
  }

  void write(std::size_t operand, const HostMatrix& from) override {
    cuda_.write(memory_[operand], from.bytes);
  }

  void read(std::size_t operand, HostMatrix& to) override {
    cuda_.read(way().words.ends_with("spare") ? spare_ : memory_[operand], to.bytes);
    // Its searches count from 1.
    if (to.type == Type::i32 && !call_.is_gemm())
      to.generate([&](Index entry, Index, Index) { return to.at(entry, 0, 0) - 1.0; });
  }

  const Cuda& cuda_;
  std::vector<Cuda::Owned> memory_, arrays_;
  Cuda::Owned spare_;
};

std::unique_ptr<Contender> make_cublas(const Device& device, std::shared_ptr<Task> task) {
  if (task->has_groups()) return make_cublas_groups(device, std::move(task));
  return std::make_unique<CuBlas>(device, std::move(task));
}

}  // namespace

const OtherLibrary cublas_peer{"cublas", describe_cublas, make_cublas};

}  // namespace clgemm::cli::bench
