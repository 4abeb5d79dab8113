// Runs a native routine for a drop-in: checks its operands as CLBlast and clBLAS do, and gives it
// copies of those that they accept and the native routine does not.
#pragma once

#include "compat/operand.hpp"

#include <CL/opencl.hpp>

#include <functional>
#include <list>

namespace clgemm::compat {

/// One call in several steps, each of which waits for the one before.
class Sequence {
 public:
  explicit Sequence(const Call& call) : call_(call) {}

  Call next();
  Call last() const { return call_; }

  /// It lives until the steps that use it have run.
  cl_mem temporary(Index bytes);

  void clear(cl_mem buffer, Index bytes);

 private:
  Call call_;
  std::list<cl::Event> events_;
  std::vector<cl::Buffer> buffers_;
};

void check_operands(std::vector<Operand*> operands);

using Native = std::function<clgemm_status(clgemm_handle, const clgemm_blas_options*)>;

/// `native` must take its views from `operands`, which may be changed for a second try.
void serve(const Call& call, const std::vector<Operand*>& operands, const Native& native);

/// Calls `routine(handle, arguments..., options)`, with a view for each operand.
template <class Routine, class... Arguments>
void run(const Call& call, Routine routine, Arguments... arguments) {
  std::vector<Operand*> operands;
  operands.reserve(sizeof...(arguments));
  const auto passed = [&]<class Argument>(Argument& argument) {
    if constexpr (std::is_same_v<Argument, Operand>) {
      return &operands.emplace_back(&argument)->view;
    } else {
      return argument;
    }
  };
  const std::tuple all{passed(arguments)...};
  serve(call, operands, [&](clgemm_handle handle, const clgemm_blas_options* options) {
    return std::apply([&](auto... each) { return routine(handle, each..., options); }, all);
  });
}

}  // namespace clgemm::compat
