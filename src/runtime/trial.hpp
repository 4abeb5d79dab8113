// A new kernel works on small integers, in a sea of NaN, before it may touch the caller's data.
#pragma once

#include "core/host_matrix.hpp"
#include "runtime/operand.hpp"
#include "runtime/programs.hpp"
#include "runtime/step_list.hpp"

#include <deque>
#include <map>

namespace clgemm::runtime {

/// The value of each element of a batch of matrices.
using Values = std::function<Scalar(Index entry, Index row, Index col)>;

/// An integer from -2 to 2 in each part, the same for the same arguments.
Scalar small_value(Type type, Index salt, Index i, Index j);

/// The steps of a proof. Whatever program they name, they run the one that is on trial.
class Trial final : public StepList {
 public:
  static Verdict run(const Proof& proof, const cl::Program& program, const cl::CommandQueue& queue,
                     const DeviceFacts& device);

  /// How a matrix lies. Its lines are always padded.
  struct Storage {
    bool by_rows = true;
    Index alignment = 1;   ///< Each line starts on so many elements.
    bool strided = false;  ///< Lines are not contiguous.
    bool shared = false;   ///< One matrix serves the whole batch.
    bool conjugate = false;
    Structure structure;
  };

  struct Matrix {
    View view;      ///< On the device.
    HostView host;  ///< As it is before the steps.
  };

  /// Without `values`, its elements are NaN too. For integers, that is what NaN is stored as.
  Matrix matrix(Type type, Index rows, Index cols, Index batch, const Storage& storage,
                const Values& values);
  /// `lines` of blocks of small, exact values. Those of a line repeat after `period` lines. Its
  /// alignment counts blocks.
  Matrix blocks(Type type, Index lines, Index length, Index batch, const Storage& storage,
                Index period);
  /// Small values, others each time.
  Values small_values(Type type);

  enum class Match { exactly, closely };
  /// What the stored elements must be after the steps, once rounded. Nothing else in that memory
  /// may change. `values` is kept until then.
  void expect(const Matrix& output, Values values, Match match = Match::exactly);

  Index scratch_limit() const override { return device().max_allocation; }
  std::optional<Error> why_no_room(Index /*bytes*/) override { return std::nullopt; }

 private:
  struct Memory {
    HostMatrix host;
    cl::Buffer buffer;
  };
  struct Expectation {
    View view;
    Values values;
    Match match;
  };

  Trial(const cl::Program& program, const cl::CommandQueue& queue, const cl::Context& context,
        const DeviceFacts& device)
      : StepList(device, context), program_(program), queue_(queue) {}

  Matrix place(HostMatrix memory, const Layout& layout, const Storage& storage);
  const Kernel& find_kernel(const Program& program, const char* name, const Proof& proof) override;
  std::optional<std::string> what_is_wrong(const Expectation& expected) const;

  const cl::Program& program_;
  const cl::CommandQueue& queue_;
  std::map<std::string, Kernel> kernels_;
  std::deque<Memory> memories_;
  std::vector<Expectation> expectations_;
  Index salt_ = 0;
};

}  // namespace clgemm::runtime
