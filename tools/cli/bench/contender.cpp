#include "cli/bench/contender.hpp"

#include "cli/report.hpp"
#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "platform/parallel.hpp"

namespace clgemm::cli {
namespace {

class Ours : public Contender {
 public:
  Ours(const Device& device, const Workload& workload, const Product& product,
       const std::string& plan)
      : product_(product), buffers_(device, workload), call_(buffers_, product, plan) {}

  void enqueue() override { call_.enqueue(); }
  void finish() override { buffers_.device.queue.finish(); }
  /// If C is wrong, also its `causes` and `map`.
  Json findings() override {
    const Workload& workload = buffers_.workload;
    const auto found =
        diagnosis::examine(workload.gemm(product_), workload.view_of(buffers_.result()));
    if (found.verdict.right()) return {{"check", to_json(found.verdict, workload.c.type)}};
    return to_json(found, workload.c.type);
  }
  std::string detail() const override { return last_plan(); }

 private:
  Product product_;
  Buffers buffers_;
  Gemm call_;
};

/// The same values as f32: what a 16-bit type is measured against where no peer has it.
struct Widened {
  explicit Widened(const Workload& narrow) : workload(narrow) {
    if (!is_16_bit(narrow.a.type)) throw Unavailable("it is a peer for f16 and bf16 only");
    const auto widen = [](HostMatrix& matrix, Operand& operand) {
      HostMatrix wide(Type::f32, matrix.layout);
      constexpr Index step = 1 << 16;
      const Index end = matrix.layout.end();
      platform::parallel_for(ceil_div(end, step), [&](Index task) {
        for (Index i = task * step; i < std::min(end, (task + 1) * step); ++i)
          store_element(Type::f32, wide.bytes.data(), i,
                        load_element(matrix.type, matrix.bytes.data(), i));
      });
      matrix = std::move(wide);
      operand.type = Type::f32;
    };
    widen(workload.a, workload.product.a);
    widen(workload.b, workload.product.b);
    widen(workload.c, workload.product.c);
    if (workload.product.bias) widen(workload.bias, *workload.product.bias);
  }

  Workload workload;
};

class OursInF32 : Widened, public Ours {
 public:
  OursInF32(const Device& device, const Workload& narrow)
      : Widened(narrow), Ours(device, workload, workload.product, "") {}
};

Product bare(Product product) {
  if (!product.bias && product.activation == Activation::none)
    throw Unavailable("the product has no bias or activation to leave out");
  product.bias.reset();
  product.activation = Activation::none;
  return product;
}

}  // namespace

bool is_ours(std::string_view name) {
  return name != "clblast" && name != "openblas" && name != "cublas";
}

std::vector<Entrant> entrants_of(const BenchOptions& options) {
  std::vector<Entrant> entrants;
  entrants.reserve(options.plans.size());
  for (const std::string& plan : options.plans) entrants.push_back({"clgemm", plan});
  if (entrants.empty()) entrants.push_back({options.host ? "host" : "clgemm", ""});
  for (const std::string& peer : options.against.value_or(std::vector<std::string>{}))
    entrants.push_back({peer, peer == "bare" ? options.plan() : ""});
  return entrants;
}

std::unique_ptr<Contender> make_contender(const Entrant& entrant, const Device& device,
                                          const Workload& workload) {
  if (entrant.name == "host") return make_host_blas(workload);
  if (entrant.name == "clblast") return make_clblast(device, workload);
  if (entrant.name == "openblas") return make_openblas(workload);
  if (entrant.name == "cublas") return make_cublas(device, workload);
  if (entrant.name == "f32") return std::make_unique<OursInF32>(device, workload);
  const Product product = entrant.name == "bare" ? bare(workload.product) : workload.product;
  return std::make_unique<Ours>(device, workload, product, entrant.plan);
}

Json GemmContender::findings() { return {{"check", to_json(verify(), result_type_)}}; }

void note_tuning(Json& result, const Entrant& entrant, const Device& device,
                 const Product& product) {
  if (entrant.name != "clgemm" || !result.contains("detail")) return;
  const Json plans = device.explain(product, entrant.plan)["plans"];
  if (!plans.empty() && plans[0].contains("tuned_for") && plans[0]["name"] == result["detail"])
    result["tuned_for"] = plans[0]["tuned_for"];
}

std::vector<std::string> usual_peers(const Json& facts) {
  if (facts["kind"] == "cpu") return {"openblas", "clblast"};
  if (text(facts["platform"]).starts_with("NVIDIA")) return {"cublas", "clblast"};
  return {"clblast"};
}

Json call_roll(std::vector<Entrant>& entrants, const Device& device) {
  Json peers = Json::array();
  for (auto entrant = entrants.begin() + 1; entrant != entrants.end();) {
    try {
      const std::string detail = describe(*entrant, device);
      peers.push_back({{"name", entrant++->name}, {"detail", detail}});
    } catch (const Unavailable& cause) {
      peers.push_back({{"name", entrant->name}, {"skipped", cause.what()}});
      entrant = entrants.erase(entrant);
    }
  }
  return peers;
}

std::string describe(const Entrant& entrant, const Device& device) {
  if (entrant.name == "clblast") return describe_clblast();
  if (entrant.name == "openblas") return describe_openblas();
  if (entrant.name == "cublas") return describe_cublas(device);
  if (entrant.name == "f32") return "ours, on the same values in f32";
  if (entrant.name == "bare") return "ours, without the bias and the activation";
  return "ours, with --plan " + entrant.plan;
}

SharedLibrary::SharedLibrary(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (!library_) library_ = platform::SharedLibrary(name);
  }
  if (!library_)
    throw Unavailable(
        formatted("it is not installed ({})", platform::SharedLibrary::last_failure()));
}

void* SharedLibrary::find(const std::string& function) const {
  void*& address = found_[function];
  if (address == nullptr) address = library_.find(function.c_str());
  if (address == nullptr) throw Unavailable(formatted("it has no {}", function));
  return address;
}

}  // namespace clgemm::cli
