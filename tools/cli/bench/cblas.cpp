// The libraries behind CBLAS, on host memory: OpenBLAS with all of its threads, and our host BLAS.
#include "cli/bench/peer.hpp"
#include "cli/failure.hpp"
#include "core/text.hpp"
#include "exercise/host_copy.hpp"
#include "platform/parallel.hpp"
#include "platform/process.hpp"

#include <thread>

namespace clgemm::cli::bench {
namespace {

class OnHost : public Peer {
 public:
  OnHost(std::shared_ptr<Task> task, const Library& library, std::string description)
      : Peer(std::move(task), library, std::move(description)) {
    const std::string name = blas_name();
    const bool complex_dot = name.ends_with("dotu") || name.ends_with("dotc");
    std::string words = blas_words();
    returns_.reset();
    if (words.ends_with(" result") && !complex_dot) {
      words.resize(words.rfind(' '));
      result_ = &call_.get<Place>("result");
      returns_ = task_->operands[result_->operand].host->type;
    }
    offer("cblas_" + name + (complex_dot ? "_sub" : ""), words);
    memory_.reserve(task_->operands.size());
    for (const Task::Data& operand : task_->operands)
      memory_.emplace_back(*operand.host, operand.step);
  }

  void enqueue() override { call_.is_gemm() ? multiply(0, call_.batch) : Peer::enqueue(); }
  void finish() override {}

 protected:
  /// These entries of a product. A small one takes so little time that it is called directly.
  void multiply(Index first, Index end) const {
    if (is_complex(call_.type)) return multiply_with<void*>(first, end);
    is_double(call_.type) ? multiply_with<double>(first, end) : multiply_with<float>(first, end);
  }

 private:
  template <class S, class P = std::byte*>
  void multiply_with(Index first, Index end) const {
    const bool gemv = way().symbol.ends_with("gemv");
    for (Index entry = first; entry < end; ++entry) {
      gemv ? function_.call_as<int, int, int, int, S, P, int, P, int, S, P, int>(entry)
           : function_.call_as<int, int, int, int, int, int, S, P, int, P, int, S, P, int>(entry);
    }
  }

  void add_scalars(const Scalars& scalars) override {
    is_complex(scalars.type) ? function_.add_addresses(scalars.type, scalars.values)
                             : function_.add_values(scalars.type, scalars.values);
  }

  void add_place(const Place& place) override {
    function_.add(addresses(place, memory_[place.operand].data()));
    if (place.step) function_.add(narrow(*place.step));
  }

  void take(double returned, Index entry) override {
    if (result_ == nullptr) return;
    store_element(*returns_, memory_[result_->operand].data(), result_->at(entry), returned);
  }

  void write(std::size_t operand, const HostMatrix& from) override {
    memory_[operand].copy_from(from);
  }
  void read(std::size_t operand, HostMatrix& to) override { memory_[operand].copy_to(to); }

  std::vector<exercise::HostCopy> memory_;
  const Place* result_ = nullptr;  ///< The operand that is the function's value.
};

/// OpenBLAS gives each thread a buffer, and tries for ever if it cannot.
void require_buffers(std::size_t count) {
  constexpr std::size_t with_its_stack = 137 << 20;
  if (!platform::has_spare_memory(count * with_its_stack)) throw Unavailable(out_of_memory());
}

struct OpenBlasLibrary : Library {
  OpenBlasLibrary() : Library{"libopenblas.so", "libopenblas.so.0"} {}

  /// As it was when the library was loaded.
  const int threads = call<int>("openblas_get_num_threads");
};

const OpenBlasLibrary& openblas() {
  static const OpenBlasLibrary loaded = [] {
    require_buffers(std::thread::hardware_concurrency());
    return OpenBlasLibrary();
  }();
  return loaded;
}

std::string describe_openblas(const Device&) {
  const std::string build = openblas().call<const char*>("openblas_get_config");
  return formatted("{}, {} kernel, {} threads",
                   build.substr(0, build.find(' ', build.find(' ') + 1)),
                   openblas().call<const char*>("openblas_get_corename"), openblas().threads);
}

class OpenBlas : public OnHost {
 public:
  OpenBlas(const Device& device, std::shared_ptr<Task> task)
      : OnHost(std::move(task), openblas(), describe_openblas(device)) {
    const bool can_share = call_.is_gemm() && call_.batch > 1 && threads_ > 1;
    require_buffers(std::size_t{can_share ? 2U : 1U} * threads_);
    const auto offer_gemv = [&](const std::string& remark) {
      offer("cblas_" + blas_name("gemv"), "order op rows cols alpha matrix x beta y",
            "; GEMV" + remark);
    };
    if (call_.is_gemv()) offer_gemv("");
    if (can_share) offer(way().symbol, way().words, shared_out);
    if (can_share && call_.is_gemv()) offer_gemv(shared_out);
  }

  void enqueue() override {
    if (!team_) return OnHost::enqueue();
    team_->share(call_.batch, [this](Index first, Index end) { multiply(first, end); });
  }

 private:
  static constexpr const char* shared_out = "; each thread makes calls of its own";

  void compose() override {
    const bool shares = way().remark.ends_with(shared_out);
    openblas().call<void>("openblas_set_num_threads", shares ? 1 : threads_);
    team_.reset();
    if (shares) team_.emplace(threads_);
    OnHost::compose();
  }

  void add(const std::string& word) override {
    if (word != "y1") return OnHost::add(word);
    // ROTMG takes it by value.
    const HostMatrix& y1 = *task_->operands[call_.get<Place>(word).operand].host;
    std::vector<Scalar> values(call_.batch);
    for (Index entry = 0; entry < call_.batch; ++entry) values[entry] = y1.at(entry, 0, 0);
    function_.add_values(call_.type, values);
  }

  const int threads_ = openblas().threads;
  std::optional<platform::Team> team_;
};

}  // namespace

const OtherLibrary openblas_peer{"openblas", describe_openblas, make<OpenBlas>};

std::unique_ptr<Contender> make_host_blas(const Device&, std::shared_ptr<Task> task) try {
  static const Library library{"libclgemm_blas.so.0"};
  return std::make_unique<OnHost>(std::move(task), library,
                                  "libclgemm_blas, transfers included; CLGEMM_BLAS_THRESHOLD=" +
                                      platform::environment("CLGEMM_BLAS_THRESHOLD"));
} catch (const Unavailable& cause) {
  throw UsageError("--host needs libclgemm_blas, but {}", cause.what());
}

}  // namespace clgemm::cli::bench
