// cuBLASLt, for fp8 and 16-bit types. Fast accumulation stays off, so that it adds to f32 as it
// goes, as we do.
#include "cli/bench/cuda.hpp"
#include "core/arithmetic.hpp"

namespace clgemm::cli::bench {
namespace {

/// The library, and a handle and a workspace that last as long as the process.
struct Lt {
  // Values from its header.
  enum Attribute { op_a = 3, a_scales = 17, b_scales = 18, a_scale_mode = 31, b_scale_mode = 32 };
  enum Preference { most_workspace = 1, reductions = 3 };
  struct Algorithm {
    std::array<std::uint64_t, 8> opaque;
    std::size_t workspace;
    int status;
    float waves;
    std::array<int, 4> reserved;
  };
  /// What NVIDIA recommends for Hopper.
  static constexpr std::size_t workspace_bytes = 32 << 20;

  explicit Lt(const Cuda& cuda) : workspace(cuda.allocate(workspace_bytes)) {
    checked(library, "cublasLtCreate", &handle);
  }

  static const Lt& of(const Device& device) {
    static const Lt lt(Cuda::of(device));
    return lt;
  }

  template <class... Arguments>
  Cuda::Owned create(const std::string& kind, Arguments... arguments) const {
    void* made = nullptr;
    checked(library, "cublasLt" + kind + "Create", &made, arguments...);
    return {made,
            [this, kind](void* old) { library.call<int>("cublasLt" + kind + "Destroy", old); }};
  }

  template <class Value>
  void set(const std::string& kind, const Cuda::Owned& object, int attribute, Value value) const {
    checked(library, "cublasLt" + kind + "SetAttribute", object.get(), attribute, &value,
            sizeof(Value));
  }

  Library library{"libcublasLt.so.13", "libcublasLt.so.12", "/usr/local/cuda/lib64/libcublasLt.so",
                  "libcublasLt.so"};
  Cuda::Owned workspace;
  void* handle = nullptr;
};

int scale_mode(ScaleBlocks blocks) {
  const std::string name = name_of(blocks);
  for (const auto& [kind, mode] :
       {std::pair("tensor", 0), {"line", 3}, {"1x128", 4}, {"128x128", 5}})
    if (name == kind) return mode;
  throw Unavailable("it has no scales by " + name);
}

/// From scales with a row for each line. It wants those of single lines adjacent, and those of
/// squares along k, in rows of a multiple of 4.
HostMatrix scales_for_lt(const HostView& scales, ScaleBlocks blocks) {
  const Index rows = scales.layout.rows, cols = scales.layout.cols;
  HostMatrix all(Type::f32, blocks.lines > 1 ? Layout::dense(rows, round_up(cols, Index{4}))
                                             : Layout::dense(rows, cols, Order::col_major));
  all.generate(
      [&](Index, Index row, Index col) { return col < cols ? scales.at(0, row, col) : 0; });
  return all;
}

std::string describe_cublaslt(const Device& device) {
  Lt::of(device);
  return formatted("cuBLASLt {}, without fast accumulation", Cuda::of(device).version());
}

class CuBlasLt : public CudaProduct {
 public:
  CuBlasLt(const Device& device, std::shared_ptr<Task> task)
      : CudaProduct(device, std::move(task)),
        lt_(Lt::of(device)),
        description_(describe_cublaslt(device)) {
    const Product& p = product_;
    if (!is_fp8(p.a.type) && !is_16_bit(p.a.type))
      throw Unavailable("it is a peer for fp8, f16 and bf16 only");
    if (p.groups() > 0) throw Unavailable("it has no groups");
    if (p.b.layout.row_stride != 1) throw Unavailable("its B must lie along k: --transpose-b");
    const auto lines = [&](Type type, Index length, Index count, Index pitch) {
      return lt_.create("MatrixLayout", Cuda::data_type(type), length, count, pitch);
    };
    a_ = lines(p.a.type, p.k(), p.m(), p.a.layout.row_stride);
    b_ = lines(p.b.type, p.k(), p.n(), p.b.layout.col_stride);
    c_ = lines(p.c.type, p.n(), p.m(), p.c.layout.row_stride);
    lt_.set("MatmulDesc", operation_, Lt::op_a, Cuda::transposed);
    if (p.a_scales && p.b_scales) {
      add_scales(workload_.b_scales.view().transposed(), p.b_scales->blocks, Lt::a_scales,
                 Lt::a_scale_mode);
      add_scales(workload_.a_scales.view(), p.a_scales->blocks, Lt::b_scales, Lt::b_scale_mode);
    }
    find_algorithms();
  }

  void enqueue() override {
    checked(lt_.library, "cublasLtMatmul", lt_.handle, operation_.get(), &alpha_, address(1),
            b_.get(), address(0), a_.get(), &beta_, address(2), c_.get(), address(2), c_.get(),
            &algorithms_[way_], lt_.workspace.get(), Lt::workspace_bytes, nullptr);
  }
  std::size_t ways() const override { return algorithms_.size(); }
  std::string detail() const override {
    return formatted("{}; algorithm {} of {}", description_, way_ + 1, ways());
  }

 private:
  void add_scales(const HostView& scales, ScaleBlocks blocks, int pointer, int mode) {
    // Before version 12.8 there are no modes, and the default is for one scale.
    if (const int kind = scale_mode(blocks); kind != 0)
      lt_.set("MatmulDesc", operation_, mode, kind);
    scales_.push_back(cuda_.upload(scales_for_lt(scales, blocks).bytes));
    lt_.set("MatmulDesc", operation_, pointer, scales_.back().get());
  }

  /// The first few that its heuristics name.
  void find_algorithms() {
    constexpr int most = 4;
    constexpr std::uint32_t in_f32_only = 2;
    const Cuda::Owned preference = lt_.create("MatmulPreference");
    lt_.set("MatmulPreference", preference, Lt::most_workspace, Lt::workspace_bytes);
    lt_.set("MatmulPreference", preference, Lt::reductions, in_f32_only);
    algorithms_.resize(most);
    int count = 0;
    const int status = lt_.library.call<int>(
        "cublasLtMatmulAlgoGetHeuristic", lt_.handle, operation_.get(), b_.get(), a_.get(),
        c_.get(), c_.get(), preference.get(), most, algorithms_.data(), &count);
    if (status != 0 || count == 0)
      throw Unavailable("it has no algorithm for these types, scales and sizes");
    algorithms_.resize(count);
  }

  const Lt& lt_;
  std::string description_;
  Cuda::Owned operation_ = lt_.create("MatmulDesc", Cuda::compute_f32, Cuda::data_type(Type::f32));
  Cuda::Owned a_, b_, c_;
  std::vector<Cuda::Owned> scales_;
  std::vector<Lt::Algorithm> algorithms_;
};

std::unique_ptr<Contender> make_cublaslt(const Device& device, std::shared_ptr<Task> task) {
  const Product& product = task->workload().product;
  const bool takes_it = is_fp8(product.a.type) && is_fp8(product.b.type);
  return std::make_unique<CuBlasLt>(device, takes_it ? std::move(task) : task->in_plain_numbers());
}

}  // namespace

const OtherLibrary cublaslt_peer{
    .name = "cublaslt", .describe = describe_cublaslt, .make = make_cublaslt, .decodes = true};

}  // namespace clgemm::cli::bench
