// Another library as a contender. It spells the words of a BlasCall as the arguments of a function.
#pragma once

#include "cli/bench/c_function.hpp"
#include "cli/bench/contender.hpp"
#include "platform/shared_library.hpp"

namespace clgemm::cli::bench {

/// These throw Unavailable.
class Library {
 public:
  /// The first of `names` that loads.
  Library(std::initializer_list<const char*> names);

  void* find(const std::string& function) const;
  bool has(const char* function) const { return loaded_.find(function) != nullptr; }
  /// The arguments are passed as the types that they have.
  template <class Result, class... Arguments>
  Result call(const std::string& function, Arguments... arguments) const {
    return reinterpret_cast<Result (*)(Arguments...)>(find(function))(arguments...);
  }

 private:
  platform::SharedLibrary loaded_;
  mutable std::map<std::string, void*> found_;
};

class Peer : public Contender {
 public:
  int prepare(int calls) override;
  void enqueue() override;
  std::string detail() const final;
  std::size_t ways() const final { return ways_.size(); }
  void use_way(std::size_t way) final;

 protected:
  struct Way {
    std::string symbol;
    /// With `batch`, one call does it all. A word that ends in [] is an array over the batch.
    std::string words;
    std::string remark;
    std::optional<int> threads;  ///< Of a library on the host, if not all that it has.
  };

  Peer(std::shared_ptr<Task> task, const Library& library, std::string description);

  /// "sgemv", "scnrm2", "isamax". Throws Unavailable for a type that BLAS lacks.
  std::string blas_name(std::string_view routine) const;
  /// Of the call's routine; for a list, of the routine that each entry is.
  std::string blas_name() const;
  std::string blas_words() const { return std::string(call_.routine.arguments); }
  /// Throws Unavailable if the library lacks the first way.
  void offer(std::string symbol, std::string words, std::string remark = "",
             std::optional<int> threads = std::nullopt);
  /// Once more each way so far that has all the threads.
  void offer_each_with(int threads, const std::string& remark);
  const Way& way() const { return ways_[way_]; }

  /// Makes `function_` the call of the present way.
  virtual void compose();
  /// A library's own words come first, and it passes the others on to this.
  virtual void add(const std::string& word);
  virtual void add_scalars(const Scalars& scalars) = 0;
  /// With its step, and in a strided batch its stride.
  virtual void add_place(const Place& place) = 0;
  virtual void add_array(const Place&) {}
  virtual int constant(Cblas value) const { return static_cast<int>(value); }
  virtual void add_size(int size) { function_.add(size); }
  /// Gets what the function returned for an entry.
  virtual void take(double returned, Index entry) = 0;

  /// Where it begins for each call of the function, or for each entry of a list.
  std::vector<std::size_t> offsets(const Place& place) const;
  /// Likewise, in a copy of the operand that is at `memory`.
  std::vector<std::byte*> addresses(const Place& place, void* memory) const;
  bool takes_strides() const { return way().symbol.find("trided") != std::string::npos; }

  BlasCall call_;
  std::string description_;
  CFunction function_;
  std::optional<Type> returns_ = Type::i32;

 private:
  const Library& library_;
  std::vector<Way> ways_;
  std::size_t way_ = 0;
  Index calls_ = 0;  ///< Of the function, for one call of the task.
  bool composed_ = false;
};

/// Throws Unavailable if BLAS's int cannot hold it.
int narrow(Index value);

std::string capitalised(std::string name, std::size_t letter = 0);

}  // namespace clgemm::cli::bench
