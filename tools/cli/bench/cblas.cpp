#include "cli/bench/cblas.hpp"

#include "cli/failure.hpp"
#include "platform/process.hpp"

namespace clgemm::cli::bench {
namespace {

class HostBlas : public OnHost {
 public:
  HostBlas(std::shared_ptr<Task> task, const Library& library)
      : OnHost(std::move(task), library,
               "libclgemm_blas, transfers included; CLGEMM_BLAS_THRESHOLD=" +
                   platform::environment("CLGEMM_BLAS_THRESHOLD")) {
    offer("cblas_" + blas_name(), blas_words());
  }
};

}  // namespace

OnHost::OnHost(std::shared_ptr<Task> task, const Library& library, std::string description,
               int threads)
    : Peer(std::move(task), library, std::move(description)), threads_(threads) {
  returns_.reset();
}

void OnHost::offer_cblas() {
  const std::string name = blas_name();
  std::string words = blas_words();
  if (call_.is_gemm()) {
    offer_products("cblas_" + name, words);
    if (call_.is_gemv())
      offer_products("cblas_" + blas_name("gemv"), "order op rows cols alpha matrix x beta y",
                     "; GEMV");
    return;
  }
  const bool complex_dot = name.ends_with("dotu") || name.ends_with("dotc");
  if (words.ends_with(" result") && !complex_dot) {
    words.resize(words.rfind(' '));
    result_ = &call_.get<Place>("result");
    returns_ = task_->operands[result_->operand].host->type;
  }
  offer("cblas_" + name + (complex_dot ? "_sub" : ""), words);
}

void OnHost::offer_products(const std::string& symbol, const std::string& words,
                            const std::string& remark) {
  const bool can_share = call_.batch > 1 && threads_ > 1;
  if (!can_share || call_.batch < Index{4} * threads_) offer(symbol, words, remark);
  if (can_share) offer(symbol, words, remark + "; each thread makes calls of its own", 1);
}

/// Libraries may share OpenMP's count of threads, so another's turn may have changed it.
int OnHost::prepare(int calls) {
  use_threads(way().threads.value_or(threads_));
  return Peer::prepare(calls);
}

void OnHost::enqueue() {
  if (!call_.is_gemm() || takes_strides()) return Peer::enqueue();
  if (!team_) return multiply(0, call_.batch);
  team_->share(call_.batch, [this](Index first, Index end) { multiply(first, end); });
}

/// These entries of a product. A small one takes so little time that it is called directly.
void OnHost::multiply(Index first, Index end) const {
  if (is_complex(call_.type)) return multiply_with<void*>(first, end);
  is_double(call_.type) ? multiply_with<double>(first, end) : multiply_with<float>(first, end);
}

template <class S>
void OnHost::multiply_with(Index first, Index end) const {
  using P = std::byte*;
  const bool gemv = way().symbol.ends_with("gemv");
  for (Index entry = first; entry < end; ++entry) {
    if (is_integer(call_.type)) {
      function_
          .call_as<int, int, int, int, int, int, int, S, P, int, int, P, int, int, S, P, int, P>(
              entry);
    } else if (gemv) {
      function_.call_as<int, int, int, int, S, P, int, P, int, S, P, int>(entry);
    } else {
      function_.call_as<int, int, int, int, int, int, S, P, int, P, int, S, P, int>(entry);
    }
  }
}

void OnHost::compose() {
  team_.reset();
  if (way().threads == 1) team_.emplace(threads_);
  Peer::compose();
}

void OnHost::add(const std::string& word) {
  if (word != "y1") return Peer::add(word);
  // ROTMG takes it by value.
  const HostMatrix& y1 = *task_->operands[call_.get<Place>(word).operand].host;
  std::vector<Scalar> values(call_.batch);
  for (Index entry = 0; entry < call_.batch; ++entry) values[entry] = y1.at(entry, 0, 0);
  function_.add_values(call_.type, values);
}

void OnHost::add_scalars(const Scalars& scalars) {
  is_complex(scalars.type) ? function_.add_addresses(scalars.type, scalars.values)
                           : function_.add_values(scalars.type, scalars.values);
}

void OnHost::add_place(const Place& place) {
  function_.add(addresses(place, memory_[place.operand].data()));
  if (place.step) function_.add(narrow(*place.step));
  if (takes_strides()) function_.add(narrow(place.stride));
}

void OnHost::take(double returned, Index entry) {
  if (result_ == nullptr) return;
  store_element(*returns_, memory_[result_->operand].data(), result_->at(entry), returned);
}

void OnHost::write(std::size_t operand, const HostMatrix& from) {
  memory_[operand].copy_from(from);
}

void OnHost::read(std::size_t operand, HostMatrix& to) { memory_[operand].copy_to(to); }

std::unique_ptr<Contender> make_host_blas(const Device&, std::shared_ptr<Task> task) try {
  static const Library library{"libclgemm_blas.so.0"};
  return std::make_unique<HostBlas>(std::move(task), library);
} catch (const Unavailable& cause) {
  throw UsageError("--host needs libclgemm_blas, but {}", cause.what());
}

}  // namespace clgemm::cli::bench
