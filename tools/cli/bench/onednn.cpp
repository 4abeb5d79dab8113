// oneDNN 3 on the CPU: its matmul primitive, made beforehand, and its dnnl_sgemm.
#include "cli/bench/host_operands.hpp"
#include "cli/bench/peer.hpp"
#include "core/text.hpp"
#include "platform/process.hpp"
#include "platform/topology.hpp"

namespace clgemm::cli::bench {
namespace {

/// One of oneDNN's objects, which destroys itself.
using DnnlObject = std::shared_ptr<void>;

struct DnnlLibrary : Library {
  struct Version {
    int major, minor, patch;
  };

  DnnlLibrary() : Library{"libdnnl.so.3"} {
    constexpr int cpu = 1;
    constexpr unsigned in_order = 1;
    if (call<std::size_t>("dnnl_engine_get_count", cpu) == 0)
      throw Unavailable("this build of it needs Intel's OpenCL runtime for CPUs, and finds none");
    require("dnnl_engine_create", &engine, cpu, std::size_t{0});
    require("dnnl_stream_create", &stream, engine, in_order);
    if (!has("omp_get_max_threads")) return;
    threads = call<int>("omp_get_max_threads");
    if (platform::environment("OMP_NUM_THREADS").empty()) cores = platform::count_physical_cores();
  }

  /// For the next calls, and the primitives that are made next.
  void use_threads(int count) const {
    if (threads > 0) call<void>("omp_set_num_threads", count);
  }

  template <class... Arguments>
  void require(const char* function, Arguments... arguments) const {
    constexpr int unimplemented = 3;
    const int status = call<int>(function, arguments...);
    if (status == unimplemented) throw Unavailable("it has no such product on this processor");
    if (status != 0) throw Unavailable(formatted("{} fails with status {}", function, status));
  }

  /// Throws Unavailable if it cannot be made.
  template <class... Arguments>
  DnnlObject make(const char* create, const char* destroy, Arguments... arguments) const {
    void* made = nullptr;
    require(create, &made, arguments...);
    return {made, reinterpret_cast<int (*)(void*)>(find(destroy))};
  }

  void *engine = nullptr, *stream = nullptr;
  int threads = 0;  ///< As it was when the library was loaded; 0 without OpenMP.
  int cores = 0;    ///< 0 if they are unknown, or the user has chosen the threads.
};

const DnnlLibrary& dnnl() {
  static const DnnlLibrary loaded;
  return loaded;
}

std::string describe_onednn(const Device&) {
  const auto& [major, minor, patch] = *dnnl().call<const DnnlLibrary::Version*>("dnnl_version");
  std::string name = formatted("oneDNN {}.{}.{}", major, minor, patch);
  if (dnnl().threads == 0) return name;
  return formatted("{}, {} threads", name, dnnl().threads);
}

int dnnl_type(Type type) {
  switch (type) {
    case Type::f16: return 1;
    case Type::bf16: return 2;
    case Type::f32: return 3;
    case Type::i32: return 4;
    case Type::i8: return 5;
    default: throw Unavailable(formatted("it has no {} on CPUs", name_of(type)));
  }
}

int dnnl_algorithm(Activation activation) {
  switch (activation) {
    case Activation::gelu: return 0x31;
    case Activation::gelu_tanh: return 0x2b;
    case Activation::silu: return 0x2c;
    default: return 0x20;
  }
}

/// An operand where oneDNN is to find it.
struct Tensor {
  /// It knows plain matrices by their strides, even those along an extent of 1.
  Tensor(Type its_type, const Layout& layout, std::byte* memory)
      : type(its_type), at(layout), data(memory + layout.offset * size_of(its_type)) {
    if (at.cols == 1) at.col_stride = at.row_stride == 1 || at.rows == 1 ? 1 : at.col_stride;
    if (at.rows == 1 && at.col_stride == 1) at.row_stride = at.cols;
    if (at.batch == 1 || at.batch_stride == 0) {
      at.batch = 1;
      at.batch_stride = std::max(at.rows * at.row_stride, at.cols * at.col_stride);
    }
  }

  DnnlObject describe(int axes) const {
    using Extents = std::array<std::int64_t, 16>;  // It may read a dozen.
    const Extents sizes{at.batch, at.rows, at.cols};
    const Extents strides{at.batch_stride, at.row_stride, at.col_stride};
    return dnnl().make("dnnl_memory_desc_create_with_strides", "dnnl_memory_desc_destroy", axes,
                       &sizes[3 - axes], dnnl_type(type), &strides[3 - axes]);
  }

  bool lies_by_rows() const { return at.col_stride == 1; }
  Index step() const { return lies_by_rows() ? at.row_stride : at.col_stride; }

  Type type;
  Layout at;
  std::byte* data;
};

/// The product as it is given, or the transpose of the whole equation.
struct Equation {
  Tensor a, b, c;
  std::optional<Tensor> bias;
};

class Matmul {
 public:
  Matmul(const Product& product, const Equation& equation)
      : axes_(equation.c.at.batch > 1 ? 3 : 2), alpha_(static_cast<float>(product.alpha.real())) {
    constexpr int source = 1, destination = 17, weights = 33, bias = 41, scale_of = 4096;
    const DnnlObject attributes = epilogue_of(product);
    if (alpha_ != 1) {
      dnnl().require("dnnl_primitive_attr_set_scales_mask", attributes.get(), source, 0);
      bind(scale_of | source,
           {Type::f32, Layout::dense(1, 1), reinterpret_cast<std::byte*>(&alpha_)}, 1);
    }
    const DnnlObject description = dnnl().make(
        "dnnl_matmul_primitive_desc_create", "dnnl_primitive_desc_destroy", dnnl().engine,
        bind(source, equation.a, axes_), bind(weights, equation.b, axes_),
        equation.bias ? bind(bias, *equation.bias, axes_) : nullptr,
        bind(destination, equation.c, axes_), attributes.get());
    constexpr int implementation = 8;
    const char* name = "";
    dnnl().require("dnnl_primitive_desc_query", description.get(), implementation, 0, &name);
    name_ = name;
    if (name_.starts_with("ref"))
      throw Unavailable("it has only its reference implementation for this, which is very slow");
    primitive_ = dnnl().make("dnnl_primitive_create", "dnnl_primitive_destroy", description.get());
  }

  const std::string& name() const { return name_; }
  int run() const {
    return execute_(primitive_.get(), dnnl().stream, static_cast<int>(arguments_.size()),
                    arguments_.data());
  }

 private:
  struct Argument {
    int role;
    void* memory;
  };

  static DnnlObject epilogue_of(const Product& product) {
    const DnnlObject steps = dnnl().make("dnnl_post_ops_create", "dnnl_post_ops_destroy");
    if (product.beta != 0.0) {
      dnnl().require("dnnl_post_ops_append_sum", steps.get(),
                     static_cast<float>(product.beta.real()), 0, 0);
    }
    if (product.activation != Activation::none) {
      dnnl().require("dnnl_post_ops_append_eltwise", steps.get(),
                     dnnl_algorithm(product.activation),
                     product.activation == Activation::silu ? 1.0F : 0.0F, 0.0F);
    }
    DnnlObject attributes =
        dnnl().make("dnnl_primitive_attr_create", "dnnl_primitive_attr_destroy");
    dnnl().require("dnnl_primitive_attr_set_post_ops", attributes.get(), steps.get());
    return attributes;
  }

  /// Returns its descriptor.
  void* bind(int role, const Tensor& tensor, int axes) {
    void* const descriptor = kept_.emplace_back(tensor.describe(axes)).get();
    kept_.push_back(dnnl().make("dnnl_memory_create", "dnnl_memory_destroy", descriptor,
                                dnnl().engine, tensor.data));
    arguments_.push_back({role, kept_.back().get()});
    return descriptor;
  }

  using Execute = int (*)(void*, void*, int, const Argument*);
  const Execute execute_ = reinterpret_cast<Execute>(dnnl().find("dnnl_primitive_execute"));
  const int axes_;
  float alpha_;
  std::string name_;
  std::vector<DnnlObject> kept_;
  std::vector<Argument> arguments_;
  DnnlObject primitive_;
};

class OneDnn : public Contender {
 public:
  OneDnn(const Device& device, std::shared_ptr<Task> task)
      : Contender(std::move(task)), description_(describe_onednn(device)) {
    if (product_.has_extras()) throw Unavailable("it is timed without groups or matrices beside C");
    peers_math_ = F32Math::strict;
    dnnl_type(product_.a.type);
    if (is_integer(product_.a.type) &&
        (product_.alpha != 1.0 || product_.beta != 0.0 || product_.bias))
      throw Unavailable("it scales and adds to integers in f32");
    offer_ways(dnnl().threads);
    if (dnnl().cores > 1 && dnnl().cores < dnnl().threads) offer_ways(dnnl().cores);
  }

  /// Libraries may share OpenMP's count of threads, so another's turn may have changed it.
  int prepare(int calls) override {
    dnnl().use_threads(ways_[way_].threads);
    return Contender::prepare(calls);
  }
  void enqueue() override {
    if (const int status = ways_[way_].run(); status != 0)
      throw Unavailable(formatted("{} fails with status {}", ways_[way_].name, status));
  }
  void finish() override { dnnl().require("dnnl_stream_wait", dnnl().stream); }
  std::string detail() const override {
    const Way& way = ways_[way_];
    return formatted(
        "{}; {}{}", description_, way.name,
        way.threads == dnnl().threads ? "" : formatted("; on {} of them", way.threads));
  }
  std::size_t ways() const override { return ways_.size(); }
  void use_way(std::size_t way) override {
    way_ = way;
    restore();
  }

 private:
  struct Way {
    std::string name;
    int threads;
    std::function<int()> run;
  };

  void offer_ways(int threads) {
    dnnl().use_threads(threads);
    const std::size_t before = ways_.size();
    // It prefers C by rows. A single row or column may be either.
    const bool by_rows = equation(false).c.lies_by_rows();
    std::optional<Unavailable> refusal;
    for (const bool mirrored : {!by_rows, by_rows}) try {
        const Equation sides = equation(mirrored);
        if (!sides.c.lies_by_rows() && ways_.size() > before) break;
        if (ways_.size() == before) offer_function(sides, threads);
        const auto matmul = std::make_shared<Matmul>(product_, sides);
        ways_.push_back({formatted("{}{}", matmul->name(), mirrored ? ", mirrored" : ""), threads,
                         [matmul] { return matmul->run(); }});
      } catch (const Unavailable& cause) {
        if (!refusal) refusal = cause;
      }
    if (ways_.empty()) throw Unavailable(*refusal);
  }

  Equation equation(bool mirrored) {
    const auto tensor = [&](std::size_t number, const Operand& operand) {
      return Tensor(operand.type, mirrored ? operand.layout.transposed() : operand.layout,
                    memory_[number].data());
    };
    Equation sides{tensor(0, product_.a), tensor(1, product_.b), tensor(2, product_.c)};
    if (product_.bias) sides.bias = tensor(3, *product_.bias);
    if (mirrored) std::swap(sides.a, sides.b);
    return sides;
  }

  /// Other kernels stand behind dnnl_sgemm than behind the primitive.
  void offer_function(const Equation& sides, int threads) {
    if (product_.a.type != Type::f32 || product_.c.type != Type::f32 || product_.batch() > 1 ||
        sides.bias || product_.activation != Activation::none || !sides.c.lies_by_rows())
      return;
    const auto op = [](const Tensor& side) { return side.lies_by_rows() ? 'N' : 'T'; };
    ways_.push_back({"dnnl_sgemm", threads, [=, this, name = std::string("dnnl_sgemm")] {
                       const auto& [a, b, c, bias] = sides;
                       return dnnl().call<int>(
                           name, op(a), op(b), c.at.rows, c.at.cols, a.at.cols,
                           static_cast<float>(product_.alpha.real()), a.data, a.step(), b.data,
                           b.step(), static_cast<float>(product_.beta.real()), c.data, c.step());
                     }});
  }

  void write(std::size_t operand, const HostMatrix& from) override {
    memory_[operand].copy_from(from);
  }
  void read(std::size_t operand, HostMatrix& to) override { memory_[operand].copy_to(to); }

  const std::string description_;
  const Product& product_ = task_->workload().product;
  HostOperands memory_{*task_};
  std::vector<Way> ways_;
  std::size_t way_ = 0;
};

}  // namespace

const OtherLibrary onednn_peer{"onednn", describe_onednn, make<OneDnn>, true};

}  // namespace clgemm::cli::bench
