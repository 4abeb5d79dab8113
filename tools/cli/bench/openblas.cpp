// OpenBLAS, on host memory and all of its threads.
#include "cli/bench/host_gemm.hpp"
#include "cli/bench/routine_contender.hpp"
#include "cli/memory.hpp"
#include "core/text.hpp"
#include "platform/parallel.hpp"

namespace clgemm::cli {
namespace {

struct Library : SharedLibrary {
  Library() : SharedLibrary{"libopenblas.so", "libopenblas.so.0"} {}

  /// As it was when the library was loaded.
  const int threads = call<int>("openblas_get_num_threads");
};

/// OpenBLAS gives each thread a buffer, and tries for ever if it cannot.
void require_buffers(std::size_t count) {
  constexpr std::size_t with_its_stack = 137 << 20;
  if (!platform::has_spare_memory(count * with_its_stack)) throw Unavailable(out_of_memory());
}

const Library& library() {
  static const Library loaded = [] {
    require_buffers(std::thread::hardware_concurrency());
    return Library();
  }();
  return loaded;
}

class OpenBlas : public HostGemm {
 public:
  explicit OpenBlas(const Workload& workload) : HostGemm(workload) {
    const bool can_share = call_.batch > 1 && library_.threads > 1;
    require_buffers(std::size_t{can_share ? 2U : 1U} * library_.threads);
    for (const bool by_entries : {false, true}) {
      for (const bool gemv : {false, true})
        if ((can_share || !by_entries) && (gemv_ || !gemv)) ways_.push_back({gemv, by_entries});
    }
    adopt(ways_.front());
  }

  std::size_t ways() const override { return ways_.size(); }
  void use_way(std::size_t way) override {
    adopt(ways_[way]);
    c_.copy_from(workload_.c);
  }

  void enqueue() override {
    const auto entries = [this](Index first, Index end) {
      multiply(function_, first, end, way_.gemv ? &*gemv_ : nullptr);
    };
    team_ ? team_->share(call_.batch, entries) : entries(0, call_.batch);
  }

  std::string detail() const override {
    return formatted("{}{}{}", describe_openblas(), way_.gemv ? "; GEMV" : "",
                     way_.by_entries ? "; each thread makes calls of its own" : "");
  }

 private:
  struct Way {
    bool gemv;
    bool by_entries;  ///< The batch is shared out, and each call is single-threaded.
  };

  void adopt(Way way) {
    way_ = way;
    function_ = library_.find(symbol_of(way.gemv ? "gemv" : "gemm"));
    library_.call<void>("openblas_set_num_threads", way.by_entries ? 1 : library_.threads);
    team_.reset();
    if (way.by_entries) team_.emplace(library_.threads);
  }

  const Library& library_ = library();
  std::optional<BlasCall::Gemv> gemv_ = call_.as_gemv();
  std::vector<Way> ways_;
  Way way_{};
  void* function_ = nullptr;
  std::optional<platform::Team> team_;
};

constexpr Form forms[] = {
    {"rotmg", "", "d1 d2 x1 y1_value param"},
};

class OpenBlasRoutine : public RoutinePeer {
 public:
  explicit OpenBlasRoutine(Task& task)
      : RoutinePeer(task, {library(), describe_openblas(), symbol, cblas_constants, forms}) {
    memory_.reserve(operands_.size());
    for (const exercise::Operand& operand : operands_)
      memory_.emplace_back(operand.host, operand.ld);
    require_buffers(library().threads);
    if (task.routine.has("result") && !is_complex(task.exercise.operand("result").host.type))
      returned_ = index_of("result");
  }

  void finish() override {}

 private:
  static std::string symbol(const std::string& name) {
    return "cblas_" + name + (name.ends_with("dotu") || name.ends_with("dotc") ? "_sub" : "");
  }

  void add(ForeignCall& call, std::string_view word, Index entry) override {
    if (word != "y1_value") return RoutinePeer::add(call, word, entry);
    call.add_value(task_.exercise.operand("y1").host.at(entry, 0, 0), spec_.type);
  }

  void add_scalar(ForeignCall& call, Scalar value, Type type) override {
    is_complex(type) ? call.add_pointer(keep({&value, 1}, type)) : call.add_value(value, type);
  }

  void add_place(ForeignCall& call, std::size_t operand, Index element) override {
    call.add_pointer(memory_[operand].data() + element * size_of(operands_[operand].host.type));
  }

  void make(const ForeignCall& call, Index entry) override {
    if (!returned_) return call.make<void>();
    const Type type = operands_[*returned_].host.type;
    const double value = type == Type::i32   ? call.make<int>()
                         : type == Type::f64 ? call.make<double>()
                                             : call.make<float>();
    store_element(type, memory_[*returned_].data(), start_of(*returned_, entry), value);
  }

  void write(std::size_t operand) override { memory_[operand].copy_from(operands_[operand].host); }
  void read(std::size_t operand, HostMatrix& result) override { memory_[operand].copy_to(result); }

  std::vector<exercise::HostCopy> memory_;
  std::optional<std::size_t> returned_;  ///< The operand that is the function's value.
};

}  // namespace

std::string describe_openblas() {
  const std::string build = library().call<const char*>("openblas_get_config");
  return formatted("{}, {} kernel, {} threads",
                   build.substr(0, build.find(' ', build.find(' ') + 1)),
                   library().call<const char*>("openblas_get_corename"), library().threads);
}

std::unique_ptr<Contender> make_openblas(const Workload& workload) {
  return std::make_unique<OpenBlas>(workload);
}

std::unique_ptr<Contender> make_openblas(Task& task) {
  return std::make_unique<OpenBlasRoutine>(task);
}

}  // namespace clgemm::cli
