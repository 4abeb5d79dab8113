// What all contenders are asked to do: one call of GEMM or of another routine, with its data.
#pragma once

#include "cli/device.hpp"
#include "exercise/exercise.hpp"
#include "exercise/host_copy.hpp"

#include <climits>
#include <map>
#include <memory>
#include <variant>

namespace clgemm::cli::bench {

/// A peer that is not installed, or cannot make this call.
class Unavailable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline constexpr exercise::Routine gemm_routine{"gemm", exercise::Routine::Kind::product,
                                                "order op_a op_b m n k alpha A B beta C"};

/// CBLAS's enumerations, which CLBlast uses too.
enum class Cblas {
  row_major = 101,
  col_major,
  plain = 111,
  transposed,
  adjoint,
  upper = 121,
  lower,
  non_unit = 131,
  unit,
  left = 141,
  right
};

inline Cblas op_for(bool transposed, bool conjugated) {
  return !transposed ? Cblas::plain : conjugated ? Cblas::adjoint : Cblas::transposed;
}

/// One for the whole batch, or one for each entry.
struct Scalars {
  Type type;
  std::vector<Scalar> values;
};

/// Where a matrix, a vector or a result lies, in elements.
struct Place {
  std::size_t operand;
  std::optional<Index> step;  ///< The leading dimension or increment, if BLAS takes one.
  Index start, stride;
  std::vector<Index> listed = {};  ///< In a list, each entry has an offset instead of the stride.

  Index at(Index entry) const { return start + (listed.empty() ? entry * stride : listed[entry]); }
};

/// A call in the terms of BLAS, which all peers speak.
struct BlasCall {
  using Argument = std::variant<Index, Cblas, Scalars, Place>;

  bool is_gemm() const { return &routine == &gemm_routine; }
  /// GEMV can say this product too, as "op rows cols alpha matrix x beta y".
  bool is_gemv() const { return arguments.contains("matrix"); }
  template <class Kind>
  const Kind& get(const std::string& word) const {
    return std::get<Kind>(arguments.at(word));
  }

  const exercise::Routine& routine;
  Type type;
  F32Math math;
  Index batch;
  std::map<std::string, Argument> arguments;  ///< By the words of the routine's.
  Window window = {};
};

class Task : public std::enable_shared_from_this<Task> {
 public:
  /// An operand as it is before the call. Each contender works on a copy.
  struct Data {
    const HostMatrix* host;
    Index step;  ///< The leading dimension or increment.
    bool written;
    std::weak_ptr<exercise::HostCopy> shared_copy = {};  ///< Of an input, for peers on the host.
  };
  /// The library's call, and a buffer for each operand.
  struct Launch {
    std::vector<cl::Buffer> buffers;
    std::function<void()> enqueue;
  };

  virtual ~Task() = default;

  /// For ours. The task must outlive the launch.
  virtual Launch load(const Device& device, const std::string& plan) = 0;
  /// For another library. Throws Unavailable for what BLAS cannot say.
  virtual BlasCall in_blas_terms() const { throw Unavailable("BLAS has no such call"); }
  /// For one that knows only products. Their operands are A, B, C and any others, in this order.
  virtual const Workload& workload() const { throw Unavailable("it has only GEMM"); }
  virtual bool has_groups() const { return false; }
  /// For a library without formats and scales: the same product, on operands that have been decoded
  /// beforehand to one plain type. If they are such, this task itself.
  virtual std::shared_ptr<Task> in_plain_numbers() { return shared_from_this(); }
  /// MKL's 16-bit products give f32, and its bytes are signed on one side only. So it gets the same
  /// work with other data: C is f32, or no input is negative. For other types, this task itself.
  virtual std::shared_ptr<Task> as_mkl_takes_it() { return shared_from_this(); }
  /// ggml rounds the activations to 8 bits. So it gets the same work with an A that loses nothing.
  virtual std::shared_ptr<Task> as_ggml_takes_it() { return shared_from_this(); }
  /// What the peer "f32" or "bare" does instead. Throws Unavailable.
  virtual std::shared_ptr<Task> variant(std::string_view) {
    throw Unavailable("it is for GEMM alone");
  }
  /// The `check` of the operands that one call has written. Another library says which math it
  /// used; a wrong product of ours also gets its `causes` and `map`.
  virtual Json judge(std::vector<HostMatrix> results, std::optional<F32Math> peers_math) = 0;

  Index bytes() const {
    Index total = 0;
    for (const Data& operand : operands) total += std::ssize(operand.host->bytes);
    return total;
  }

  std::vector<Data> operands;
  std::string
      remark;  ///< Follows a contender's detail, if this is not the task that was asked for.
  /// How many calls, each on the output of the last, leave the data far from Inf and denormals.
  int stamina = INT_MAX;
  /// The flops or bytes of one call, by the keys of their rates.
  std::vector<std::pair<const char*, double>> amounts;
};

/// How much of a large product is recomputed.
enum class Check { full, sample };

std::shared_ptr<Task> product_task(Workload workload, Check check = Check::full);
/// `plans` of ours will share its buffers.
std::shared_ptr<Task> routine_task(const exercise::Spec& call, Index plans);

}  // namespace clgemm::cli::bench
