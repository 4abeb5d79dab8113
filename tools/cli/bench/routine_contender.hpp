// The contenders for a routine other than GEMM.
#pragma once

#include "cli/bench/foreign_call.hpp"
#include "cli/bench/routines.hpp"

#include <cctype>
#include <deque>

namespace clgemm::cli {

using exercise::Exercise;

/// What all contenders are asked to do.
class Task {
 public:
  Task(const exercise::Spec& call, const BenchOptions& options);

  /// Quick if they are, bit for bit, the results that were judged last.
  exercise::Judgement judge(std::vector<HostMatrix> results);

  const Routine& routine;
  Exercise exercise;
  /// How many calls, each on the output of the last, leave the data far from Inf and denormals.
  int stamina;

 private:
  std::vector<HostMatrix> judged_;
  exercise::Judgement judgement_;
};

class RoutineContender : public Contender {
 public:
  explicit RoutineContender(Task& task) : task_(task) {}

  int prepare(int calls) final;
  Json findings() final;

 protected:
  /// Puts back what the calls have written.
  void restore();
  /// Between all of an operand's memory and the host.
  virtual void write(std::size_t operand) = 0;
  virtual void read(std::size_t operand, HostMatrix& result) = 0;

  Task& task_;
  const exercise::Spec& spec_ = task_.exercise.spec;
  const std::vector<exercise::Operand>& operands_ = task_.exercise.operands;

 private:
  Index calls_made_ = 0;
};

/// Where a library departs from BLAS. A routine with several forms has as many ways.
struct Form {
  std::string_view routine;
  std::string_view function;   ///< Without the letter of the type. Empty if it is the routine's.
  std::string_view arguments;  ///< Empty if they are BLAS's. With `batch`, one call does it all.
  std::string_view remark = {};
};

/// Another library. It turns the words of a routine's arguments into a call for each entry of the
/// batch. A word that ends in [] is an array, with an element for each entry.
class RoutinePeer : public RoutineContender {
 public:
  std::size_t ways() const final { return forms_.size(); }
  void use_way(std::size_t way) final;
  void enqueue() final;
  std::string detail() const final;

 protected:
  /// The values of a library's enumerations.
  struct Constants {
    int no_transpose, upper, lower, non_unit, left;
  };
  static constexpr Constants cblas_constants{111, 121, 122, 131, 141};

  struct Dialect {
    const SharedLibrary& library;
    std::string description;
    /// From a name like "sgemv", "scnrm2" or "isamax".
    std::string (*symbol)(const std::string& blas_name);
    Constants constants;
    std::span<const Form> forms;
  };

  /// Throws Unavailable if the library lacks the routine.
  RoutinePeer(Task& task, Dialect dialect);

  /// A library's own words come first, and it passes the others on to this.
  virtual void add(ForeignCall& call, std::string_view word, Index entry);
  virtual void add_scalar(ForeignCall& call, Scalar value, Type type) = 0;
  /// Where an element of an operand is, and where each of several are.
  virtual void add_place(ForeignCall& call, std::size_t operand, Index element) = 0;
  virtual void add_places(ForeignCall&, std::size_t, const std::vector<Index>&) {}
  /// The words of the form, with what the library puts around them.
  virtual std::string framed(std::string arguments) const { return arguments; }
  virtual void make(const ForeignCall& call, Index entry) = 0;

  const Form& form() const { return forms_[way_]; }
  std::size_t index_of(std::string_view operand) const;
  /// Where the operand starts for an entry of the batch.
  Index start_of(std::size_t operand, Index entry) const;
  /// A copy that lasts as long as the calls.
  const void* keep(std::span<const Scalar> values, Type type);

 private:
  std::string symbol_of(const Form& form) const;
  void compose();
  std::optional<Index> integer(std::string_view word) const;
  std::optional<std::pair<Scalar, Type>> scalar(std::string_view word, Index entry) const;
  void add_array(ForeignCall& call, std::string_view word);

  Dialect dialect_;
  std::vector<Form> forms_;
  std::size_t way_ = 0;
  std::vector<ForeignCall> calls_;
  std::deque<HostMatrix> kept_;
};

inline std::string capitalised(std::string name, std::size_t letter) {
  name[letter] = static_cast<char>(std::toupper(name[letter]));
  return name;
}

/// These throw Unavailable. The device and the task must outlive what they return.
std::unique_ptr<Contender> make_contender(const Entrant& entrant, const Device& device, Task& task);
std::unique_ptr<Contender> make_clblast(const Device& device, Task& task);
std::unique_ptr<Contender> make_openblas(Task& task);
std::unique_ptr<Contender> make_cublas(const Device& device, Task& task);

}  // namespace clgemm::cli
