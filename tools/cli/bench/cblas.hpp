// A library behind CBLAS, on host memory.
#pragma once

#include "cli/bench/host_operands.hpp"
#include "cli/bench/peer.hpp"
#include "platform/parallel.hpp"

namespace clgemm::cli::bench {

class OnHost : public Peer {
 public:
  int prepare(int calls) final;
  void enqueue() override;
  void finish() override {}

 protected:
  /// It has `threads`, unless a way says otherwise. It offers none yet.
  OnHost(std::shared_ptr<Task> task, const Library& library, std::string description,
         int threads = 1);

  /// CBLAS's own form of the call. For a product that may be GEMV too.
  void offer_cblas();
  /// One call after another, unless a long batch makes that hopeless; and a batch shared out.
  void offer_products(const std::string& symbol, const std::string& words,
                      const std::string& remark = "");
  /// Of the next calls.
  virtual void use_threads(int) {}

  void add(const std::string& word) override;

  const int threads_;

 private:
  void multiply(Index first, Index end) const;
  template <class S>
  void multiply_with(Index first, Index end) const;

  void compose() override;
  void add_scalars(const Scalars& scalars) override;
  void add_place(const Place& place) override;
  void take(double returned, Index entry) override;
  void write(std::size_t operand, const HostMatrix& from) override;
  void read(std::size_t operand, HostMatrix& to) override;

  HostOperands memory_{*task_};
  const Place* result_ = nullptr;       ///< The operand that is the function's value.
  std::optional<platform::Team> team_;  ///< Shares out the batch, for a way of one thread.
};

}  // namespace clgemm::cli::bench
