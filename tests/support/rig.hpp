// A queue on the device under test, and products of small integers on it.
#pragma once

#include "core/host_matrix.hpp"
#include "support/quirks.hpp"

#include <CL/opencl.hpp>
#include <clgemm/clgemm.hpp>

#include <functional>
#include <limits>
#include <ostream>

/// Runs the rest of a test once for each of these plans that the device has room for.
#define EACH_PLAN(...) GENERATE(from_range(runnable({__VA_ARGS__})))

/// The same for each of the library's families that takes all types, in strict math, on the device.
#define EACH_FAMILY() GENERATE(from_range(runnable(strict_families())))

#define SKIP_UNLESS_SUPPORTED(rig, type) \
  if (!(rig).supports(type)) SKIP_TEST("the device has no f64")

/// EACH_PLAN for the tensor-core families that the device has.
#define EACH_TENSOR_FAMILY() GENERATE(from_range(tensor_families()))

#define SKIP_UNLESS_TENSOR_CORES() \
  if (tensor_families().empty()) SKIP_TEST("the device is no NVIDIA GPU from sm_80 on")

namespace clgemm::test {

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr double infinity = std::numeric_limits<double>::infinity();

struct Rig {
  /// On the device that CLGEMM_DEVICE names, in a context of its own.
  explicit Rig(cl_command_queue_properties properties = 0);
  Rig(const cl::Context& shared, cl_command_queue_properties properties);

  bool supports(Type type) const;

  cl::Device device;
  cl::Context context;
  cl::CommandQueue queue;
  Handle handle;
};

/// One for the whole process, for cases that run many times: NVIDIA takes 0.2 s to make a context.
const cl::Context& common_context();

/// Prints those that it leaves out.
std::vector<std::string> runnable(std::vector<std::string> plans);
/// On a simulated or cramped device, a plan that names no tile gets a small one.
std::string fitted_plan(const std::string& plan);

/// As DeviceFacts::sm_version.
int sm_version();

/// All that the library has, as it lists them for a name that is none.
std::vector<std::string> all_families();
const std::vector<std::string>& strict_families();
/// NVIDIA's, which take bf16 of any shape on the device, but no strict f32.
const std::vector<std::string>& tensor_families();

/// How a test lays a matrix out.
struct Storage {
  Order order = Order::row_major;
  Index padding = 0;  ///< After each row or column, and after each matrix of a batch.
  Index offset = 0;
  Index step = 1;  ///< Between neighbours in a row or column. Negative runs backwards.
  bool conjugate = false;
  bool shared = false;                      ///< A batch stride of 0.
  std::optional<Index> batch_padding = {};  ///< After each matrix, if that is to differ.
};

inline constexpr Storage by_columns{.order = Order::col_major};

struct Spec {
  Index m = 1, n = 1, k = 1;
  std::string plan = {};
  Type type = Type::f32;
  std::optional<Type> out = {};
  Storage a = {}, b = {}, c = {};
  Index batch = 1;
  Scalar alpha = 1, beta = 0;
  std::optional<Type> bias = {};
  bool bias_per_row = false;
  Activation activation = Activation::none;
  unsigned seed = 1;
  F32Math math = F32Math::by_default;

  Type output() const { return out.value_or(is_integer(type) ? Type::i32 : type); }
};

std::ostream& operator<<(std::ostream& out, const Spec& spec);

/// A matrix on the host, in a buffer of exactly its size with NaN in every gap.
struct Operand {
  HostMatrix host;
  bool conjugate = false;
  cl::Buffer buffer;

  void set_all(Scalar value);
  Matrix view() const;
};

/// A, B and the bias start as seeded integers from -3 to 3. So does C, but as NaN if beta is 0.
/// Integer types span their whole range, and have a fixed value for NaN. Change them before
/// upload() or run().
class Product {
 public:
  Product(const Rig& rig, Spec wanted);

  /// Gives A, B and C seeded values from -1 to 1, whose sums are not exact.
  void randomise();

  /// Gives a buffer to each operand that has none.
  void upload();
  void enqueue(GemmOptions options = {});
  /// All of C's buffer. Without a queue, after all that is in the rig's.
  HostMatrix download(const cl::CommandQueue* queue = nullptr) const;
  /// Empty if C is exactly the reference's and its gaps are untouched; else the first difference.
  /// Smooth activations are held to the reference's bound.
  std::string compare(const HostMatrix& result) const;

  /// Enqueues the product, and returns the bytes of C's buffer.
  std::vector<std::byte> bits();

  /// Enqueues and compares, checking too that the plan asked for ran and that no program failed.
  HostMatrix run();

  Spec spec;
  Operand a, b, c, bias;

 private:
  const Rig& rig_;
};

inline void check_exact(const Rig& rig, const Spec& spec) { Product(rig, spec).run(); }

/// The real parts, by entry, row and column.
std::vector<double> values_of(const HostMatrix& matrix);

/// What `call` throws. Status::success if it does not.
Error error_of(const std::function<void()>& call);

}  // namespace clgemm::test
