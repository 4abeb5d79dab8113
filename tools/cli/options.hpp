// What the command line can say to several commands. flags.cpp maps the flags to these.
#pragma once

#include "core/layout.hpp"
#include "core/text.hpp"
#include "matrix_io/matrix_io.hpp"

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace clgemm::cli {

using Names = std::vector<std::string>;

enum class Exit { success = 0, wrong_result = 1, bad_input = 2, device_failure = 3, undecided = 4 };

class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  template <class First, class... Rest>
  UsageError(fmt::format_string<const First&, const Rest&...> pattern, const First& first,
             const Rest&... rest)
      : std::runtime_error(formatted(pattern, first, rest...)) {}
};

/// So many rows of A or columns of B share a scale, over so many steps of k. 0 stands for all.
struct ScaleBlocks {
  Index lines = 0, steps = 0;
};

/// How a matrix is stored, and how the product reads it.
struct MatrixOptions {
  std::string file;
  std::optional<Order> order;
  std::optional<Index> ld;
  Index offset = 0;
  std::optional<Index> stride;
  bool transpose = false;
  bool conjugate = false;
  matrix_io::ReadOptions reading{};
  std::optional<ScaleBlocks> scales{};  ///< For A and B.
  bool prepared = false;                ///< Likewise.
  std::string scales_file{};

  bool has_scales() const { return scales || !scales_file.empty(); }
};

struct ProductOptions {
  std::optional<Index> m, n, k, batch;
  std::optional<Type> type, b_type, out_type, bias_type;
  std::optional<F32Math> math;
  std::optional<Order> order;
  MatrixOptions a, b, c;
  Scalar alpha = 1;
  Scalar beta = 0;
  std::string bias;  ///< "row", "col" or a file.
  Activation activation = Activation::none;
  std::string gate, residual;  ///< "random" or a file.
  bool pre_activation = false;
  Index groups = 0;
  std::string offsets_file, pre_activation_file;
  std::uint64_t seed = 1;
  matrix_io::ReadOptions reading{};  ///< For all files, where a matrix's own do not say.

  std::optional<Type> type_of_b() const { return b_type ? b_type : type; }
};

struct Options {
  bool json = false;
  std::string device;
  std::vector<std::string> own_flags;  ///< The names of the other flags that were given.
  bool out_of_order = false;
  std::optional<std::uint64_t> scratch_limit;
  std::vector<std::string> plans;  ///< Only bench takes more than one.
  ProductOptions product;

  std::string plan() const { return plans.empty() ? "" : plans.front(); }
};

inline std::string family_of(const std::string& plan) { return plan.substr(0, plan.find(':')); }

}  // namespace clgemm::cli
