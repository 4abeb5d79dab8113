// ggml's backend for CPUs, as llama.cpp runs a layer: a graph of one product, made beforehand.
#include "cli/bench/peer.hpp"
#include "core/text.hpp"
#include "platform/topology.hpp"

#include <thread>

namespace clgemm::cli::bench {
namespace {

/// One of ggml's objects, which frees itself.
using GgmlObject = std::shared_ptr<void>;

struct GgmlLibrary : Library {
  struct Feature {
    const char *name, *value;
  };

  GgmlLibrary() : Library{"libggml-cpu.so.0", "libggml-cpu.so"} {
    call<void>(
        "ggml_log_set", +[](int, const char*, void*) {}, nullptr);
    void* const registry = call<void*>("ggml_backend_cpu_reg");
    const auto list = [&]<class Item>(const char* function, void* of, Item* none) {
      void* const address = call<void*>("ggml_backend_reg_get_proc_address", registry, function);
      return address == nullptr ? none : reinterpret_cast<Item* (*)(void*)>(address)(of);
    };
    cpu = call<void*>("ggml_backend_reg_dev_get", registry, std::size_t{0});
    void* no_layout = nullptr;
    for (void** own = list("ggml_backend_dev_get_extra_bufts", cpu, &no_layout); *own != nullptr;
         ++own)
      own_layouts.push_back(*own);
    Feature no_feature{};
    for (const Feature* feature = list("ggml_backend_get_features", registry, &no_feature);
         feature->name != nullptr; ++feature)
      features.emplace_back(feature->name);
  }

  template <class... Arguments>
  GgmlObject make(const char* create, const char* free, Arguments... arguments) const {
    const auto destroy = reinterpret_cast<void (*)(void*)>(find(free));
    void* const made = call<void*>(create, arguments...);
    if (made == nullptr) throw Unavailable(formatted("{} fails", create));
    return {made, destroy};
  }

  /// It describes tensors and graphs, whose data lie elsewhere.
  GgmlObject make_context() const {
    struct Parameters {
      std::size_t bytes;
      void* memory;
      bool without_data;
    };
    return make("ggml_init", "ggml_free", Parameters{1 << 18, nullptr, true});
  }

  void* cpu = nullptr;
  std::vector<void*> own_layouts;  ///< Its "buffer types" that rearrange weights.
  std::vector<std::string_view> features;
  const int threads = static_cast<int>(std::max(std::thread::hardware_concurrency(), 1U));
};

const GgmlLibrary& ggml() {
  static const GgmlLibrary loaded;
  return loaded;
}

std::string describe_ggml(const Device&) {
  const char* version = ggml().has("ggml_version") ? ggml().call<const char*>("ggml_version") : "?";
  return formatted("ggml {} with {}, {} threads", version, joined(ggml().features, " "),
                   ggml().threads);
}

int ggml_type(Type type) {
  switch (type) {
    case Type::f32: return 0;
    case Type::f16: return 1;
    case Type::q4_0: return 2;
    case Type::q8_0: return 8;
    case Type::q4_k: return 12;
    case Type::q5_k: return 13;
    case Type::q6_k: return 14;
    case Type::bf16: return 30;
    case Type::mxfp4: return 39;
    default: throw Unavailable(formatted("it has no {}", name_of(type)));
  }
}

void refuse_what_ggml_lacks(const Product& product) {
  ggml_type(product.b.type);
  if (product.has_epilogue() || product.has_extras() || product.batch() != 1 ||
      product.alpha != 1.0 || product.beta != 0.0)
    throw Unavailable("it is timed on a single product, without scalars or an epilogue");
  if (product.a.type != Type::f32 || product.c.type != Type::f32)
    throw Unavailable("its A and C are f32");
  for (const Layout& at : {product.a.layout, product.b.layout.transposed(), product.c.layout}) {
    if (at.empty() || at.offset != 0 || (at.cols > 1 && at.col_stride != 1) ||
        (at.rows > 1 && at.row_stride != at.cols))
      throw Unavailable("it takes A and C by rows and B by columns, without padding");
  }
}

/// The tensors of A, B and C, in the order of a task's operands.
struct GgmlGraph {
  GgmlGraph(const Product& product, void* layout_of_b) : layout(layout_of_b) {
    const auto tensor = [&](const GgmlObject& context, Type type, Index lines) {
      return ggml().call<void*>("ggml_new_tensor_2d", context.get(), ggml_type(type), product.k(),
                                lines);
    };
    void* const a = tensor(others, Type::f32, product.m());
    void* const b = tensor(weights, product.b.type, product.n());
    tensors = {a, b, ggml().call<void*>("ggml_mul_mat", others.get(), b, a)};
    for (const auto& [context, kind] : {std::pair(weights, layout), {others, plain_layout()}}) {
      memory.push_back(ggml().make("ggml_backend_alloc_ctx_tensors_from_buft",
                                   "ggml_backend_buffer_free", context.get(), kind));
    }
    graph = ggml().call<void*>("ggml_new_graph", others.get());
    ggml().call<void>("ggml_build_forward_expand", graph, tensors[2]);
  }

  static void* plain_layout() { return ggml().call<void*>("ggml_backend_cpu_buffer_type"); }
  bool is_supported() const {
    return ggml().call<bool>("ggml_backend_dev_supports_op", ggml().cpu, tensors[2]);
  }

  void* layout;
  GgmlObject weights = ggml().make_context(), others = ggml().make_context();
  std::vector<GgmlObject> memory;
  std::array<void*, 3> tensors{};
  void* graph = nullptr;
};

class Ggml : public Contender {
 public:
  Ggml(const Device& device, std::shared_ptr<Task> task)
      : Contender(std::move(task)), description_(describe_ggml(device)) {
    peers_math_ = F32Math::strict;
    offer(GgmlGraph::plain_layout());
    for (void* layout : ggml().own_layouts)
      if (has_blocks(product_.b.type) && GgmlGraph(product_, layout).is_supported()) offer(layout);
    Ggml::use_way(0);
  }

  void enqueue() override {
    if (const int status =
            ggml().call<int>("ggml_backend_graph_compute", backend_.get(), graph_->graph);
        status != 0)
      throw Unavailable(formatted("its graph fails with status {}", status));
  }
  void finish() override {}
  std::string detail() const override {
    const auto [layout, threads] = ways_[way_];
    return formatted("{}; weights in its layout {}, activations rounded{}", description_,
                     ggml().call<const char*>("ggml_backend_buft_name", layout),
                     threads == ggml().threads ? "" : formatted("; on {} of them", threads));
  }
  std::size_t ways() const override { return ways_.size(); }
  void use_way(std::size_t way) override {
    way_ = way;
    const auto [layout, threads] = ways_[way];
    ggml().call<void>("ggml_backend_cpu_set_n_threads", backend_.get(), threads);
    if (graph_ && graph_->layout == layout) return restore();
    graph_.emplace(product_, layout);
    for (std::size_t operand = 0; operand < graph_->tensors.size(); ++operand)
      Ggml::write(operand, *task_->operands[operand].host);
  }

 private:
  struct Way {
    void* layout;
    int threads;
  };

  void offer(void* layout) {
    static const int cores = platform::count_physical_cores();
    ways_.push_back({layout, ggml().threads});
    if (cores > 1 && cores < ggml().threads) ways_.push_back({layout, cores});
  }

  void move(const char* function, std::size_t operand, const std::byte* data) const {
    void* const tensor = graph_->tensors.at(operand);
    ggml().call<void>(function, tensor, data, std::size_t{0},
                      ggml().call<std::size_t>("ggml_nbytes", tensor));
  }
  void write(std::size_t operand, const HostMatrix& from) override {
    move("ggml_backend_tensor_set", operand, from.bytes.data());
  }
  void read(std::size_t operand, HostMatrix& to) override {
    move("ggml_backend_tensor_get", operand, to.bytes.data());
  }

  const std::string description_;
  const Product& product_ = task_->workload().product;
  const GgmlObject backend_ = ggml().make("ggml_backend_cpu_init", "ggml_backend_free");
  std::optional<GgmlGraph> graph_;
  std::vector<Way> ways_;
  std::size_t way_ = 0;
};

std::unique_ptr<Contender> make_ggml(const Device& device, std::shared_ptr<Task> task) {
  refuse_what_ggml_lacks(task->workload().product);
  task = task->as_ggml_takes_it();
  return std::make_unique<Ggml>(device, std::move(task));
}

}  // namespace

const OtherLibrary ggml_peer{"ggml", describe_ggml, make_ggml, true, true};

}  // namespace clgemm::cli::bench
