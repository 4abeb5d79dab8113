// One implementation of a routine, loaded with data of its own.
#pragma once

#include "cli/bench/options.hpp"
#include "cli/device.hpp"
#include "platform/shared_library.hpp"

#include <map>
#include <memory>

namespace clgemm::cli {

/// A peer that is not installed, or cannot do this product.
class Unavailable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class Contender {
 public:
  virtual ~Contender() = default;

  /// Gets ready, untimed, for as many of these calls as it can make in a row. Returns how many.
  virtual int prepare(int calls) { return calls; }
  /// Starts one call, from the operands as the workload has them: any packing is part of it.
  virtual void enqueue() = 0;
  virtual void finish() = 0;
  /// The `check` of its result, which is right only after exactly one call.
  virtual Json findings() = 0;
  /// What ran, as of the latest call: a plan, or a version and a kernel.
  virtual std::string detail() const = 0;

  /// A peer may have several ways to compute a product. It starts with way 0.
  virtual std::size_t ways() const { return 1; }
  /// Also puts C back as the workload has it.
  virtual void use_way(std::size_t) {}
};

/// A GEMM behind the interface of BLAS, whose result is checked but not diagnosed.
class GemmContender : public Contender {
 public:
  explicit GemmContender(const Workload& workload) : result_type_(workload.c.type) {}

  Json findings() final;

 private:
  /// Reads C and checks it. Right only after exactly one call, if beta is not 0.
  virtual reference::Verdict verify() = 0;

  Type result_type_;
};

/// Who takes part: "clgemm" or "bare" with a plan, which may be empty; "host"; or a peer's name.
struct Entrant {
  std::string name;
  std::string plan;
};

/// All but the other libraries.
bool is_ours(std::string_view name);

/// Ours first, once for each plan asked for, and then the peers.
std::vector<Entrant> entrants_of(const BenchOptions& options);

/// These throw Unavailable. The device and the workload must outlive what they return.
std::unique_ptr<Contender> make_contender(const Entrant& entrant, const Device& device,
                                          const Workload& workload);
std::unique_ptr<Contender> make_clblast(const Device& device, const Workload& workload);
std::unique_ptr<Contender> make_host_blas(const Workload& workload);
std::unique_ptr<Contender> make_openblas(const Workload& workload);
std::unique_ptr<Contender> make_cublas(const Device& device, const Workload& workload);

/// If the plan that a result names in its `detail` comes from the tuning file, adds `tuned_for`.
void note_tuning(Json& result, const Entrant& entrant, const Device& device,
                 const Product& product);

/// The peers that suit a device.
std::vector<std::string> usual_peers(const Json& facts);

/// Lists the peers, and takes those that are missing out of `entrants`.
Json call_roll(std::vector<Entrant>& entrants, const Device& device);

/// A peer's version and threads, whatever the product. These throw Unavailable if it is missing.
std::string describe(const Entrant& entrant, const Device& device);
std::string describe_clblast();
std::string describe_openblas();
std::string describe_cublas(const Device& device);

/// `Result` must be spelled out; the arguments are passed as the types that they have.
template <class Result, class... Arguments>
Result call_at(void* function, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

/// A shared library that stays loaded: peers keep threads and exit handlers.
class SharedLibrary {
 public:
  /// The first of `names` that loads.
  SharedLibrary(std::initializer_list<const char*> names);

  void* find(const std::string& function) const;

  template <class Result, class... Arguments>
  Result call(const std::string& function, Arguments... arguments) const {
    return call_at<Result>(find(function), arguments...);
  }

 private:
  platform::SharedLibrary library_;
  mutable std::map<std::string, void*> found_;
};

}  // namespace clgemm::cli
