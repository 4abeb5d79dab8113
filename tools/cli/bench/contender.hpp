// One implementation of a task, with its own copy of the data.
#pragma once

#include "cli/bench/task.hpp"

namespace clgemm::cli::bench {

class Contender {
 public:
  explicit Contender(std::shared_ptr<Task> task) : task_(std::move(task)) {}
  virtual ~Contender() = default;

  /// Gets ready, untimed, for as many of these calls as it can make in a row. Returns how many.
  virtual int prepare(int calls);
  /// Starts one call, from the operands as the task has them: any packing is part of it.
  virtual void enqueue() = 0;
  virtual void finish() = 0;
  /// The task's judgement of its result, which is right only after exactly one call.
  Json findings();
  /// What ran, as of the latest call: a plan, or a version and a kernel.
  virtual std::string detail() const = 0;

  Task& task() const { return *task_; }

  /// A peer may have several ways to do a task. It starts with way 0.
  virtual std::size_t ways() const { return 1; }
  /// Also puts back what the calls have written.
  virtual void use_way(std::size_t) {}

 protected:
  void restore();
  /// Between all of an operand's memory and the host.
  virtual void write(std::size_t operand, const HostMatrix& from) = 0;
  virtual void read(std::size_t operand, HostMatrix& to) = 0;

  const std::shared_ptr<Task> task_;
  std::optional<F32Math> peers_math_;

 private:
  Index calls_made_ = 0;
};

// These throw Unavailable. The device must outlive what they return.
std::unique_ptr<Contender> make_ours(const Device& device, std::shared_ptr<Task> task,
                                     const std::string& plan);
std::unique_ptr<Contender> make_host_blas(const Device& device, std::shared_ptr<Task> task);

struct OtherLibrary {
  std::string_view name;
  /// Its version and threads, whatever the task. Throws Unavailable if it is missing.
  std::string (*describe)(const Device&);
  std::unique_ptr<Contender> (*make)(const Device&, std::shared_ptr<Task>);
  bool is_on_host = false;
  bool decodes = false;  ///< It gets a coded product as it is, and not in plain numbers.
};

template <class Own>
std::unique_ptr<Contender> make(const Device& device, std::shared_ptr<Task> task) {
  return std::make_unique<Own>(device, std::move(task));
}

extern const OtherLibrary openblas_peer, mkl_peer, onednn_peer, ggml_peer, clblast_peer,
    cublas_peer, cublaslt_peer;

/// An MKL that lacks one of its parts ends the process that calls it, so a child tries it first.
/// This process must not have used OpenCL yet.
void probe_mkl();

/// Null for one of our own entrants.
const OtherLibrary* library_named(std::string_view name);

}  // namespace clgemm::cli::bench
