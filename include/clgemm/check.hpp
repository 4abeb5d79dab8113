// Test your own matrix products (C++17): a header over <clgemm/check.h>, which has the details.
// It needs neither OpenCL's headers nor a device.
#pragma once

#include <clgemm/check.h>
#include <clgemm/common.hpp>

#include <algorithm>
#include <iterator>
#include <memory>
#include <ostream>
#include <vector>

struct _cl_mem;  // NOLINT(bugprone-reserved-identifier): OpenCL's, only to tell it from host memory

namespace clgemm {
namespace detail {

struct WritableArray : clgemm_host_array {};

template <class Element>
struct Memory {
  Element* data;
  std::size_t bytes;
};

template <class Element, class = std::enable_if_t<!std::is_same_v<Element, _cl_mem>>>
Memory<Element> memory_of(Element* const& pointer) {
  return {pointer, 0};
}

template <class Container>
auto memory_of(Container& all) -> Memory<std::remove_pointer_t<decltype(std::data(all))>> {
  return {std::data(all), std::size(all) * sizeof *std::data(all)};
}

template <class Source>
using ElementOf = std::remove_pointer_t<decltype(memory_of(std::declval<Source&>()).data)>;

/// T, or if that is void, what the memory holds.
template <class T, class Element>
constexpr Type type_of =
    TypeOf<std::conditional_t<std::is_void_v<T>, std::remove_cv_t<Element>, T>>::value;

}  // namespace detail

/// Views of host memory. A writable one converts to the other.
using HostArray = View<clgemm_host_array>;
using WritableHostArray = View<detail::WritableArray>;

/// `source` is a pointer, or a container such as std::vector, whose size is then checked. The view
/// is writable unless the elements are const. A leading dimension `ld` of 0 means no padding.
template <class Source, class Element = detail::ElementOf<Source>>
auto row_major(Source&& source, Type type, std::int64_t rows, std::int64_t cols,
               std::int64_t ld = 0) {
  const auto memory = detail::memory_of(source);
  detail::WritableArray view{
      clgemm_host_row_major(memory.data, static_cast<clgemm_type>(type), rows, cols, ld)};
  view.bytes = memory.bytes;
  return std::conditional_t<std::is_const_v<Element>, HostArray, WritableHostArray>(view);
}

template <class Source, class = detail::ElementOf<Source>>
auto col_major(Source&& source, Type type, std::int64_t rows, std::int64_t cols,
               std::int64_t ld = 0) {
  std::swap(rows, cols);
  return row_major(source, type, rows, cols, ld).transposed();
}

/// The type is that of the elements, unless T names another: row_major<Half>(bits, rows, cols).
template <class T = void, class Source, class Element = detail::ElementOf<Source>>
auto row_major(Source&& source, std::int64_t rows, std::int64_t cols, std::int64_t ld = 0) {
  return row_major(source, detail::type_of<T, Element>, rows, cols, ld);
}

template <class T = void, class Source, class Element = detail::ElementOf<Source>>
auto col_major(Source&& source, std::int64_t rows, std::int64_t cols, std::int64_t ld = 0) {
  return col_major(source, detail::type_of<T, Element>, rows, cols, ld);
}

using HostScales = ScalesOf<HostArray>;

/// The rest of activation(alpha * A * B + beta * C + bias) * gate + residual.
struct CheckOptions {
  Scalar alpha = 1.0;
  Scalar beta = 0.0;
  std::optional<HostArray> initial_c = {};  ///< A check needs it unless beta is 0.
  std::optional<HostArray> bias = {};       ///< m x 1 or 1 x n.
  Activation activation = Activation::none;
  F32Math f32_math = F32Math::strict;  ///< The arithmetic to allow for.
  std::optional<HostScales> a_scales = {}, b_scales = {};
  std::optional<HostArray> gate = {}, residual = {};
  std::optional<HostArray> pre_activation = {};  ///< reference_gemm() writes it; checks judge it.
  std::optional<HostArray> group_offsets = {};
};

enum class CauseId : clgemm_cause_id {
  swapped_operands = CLGEMM_CAUSE_SWAPPED_OPERANDS,
  transposed = CLGEMM_CAUSE_TRANSPOSED,
  layout = CLGEMM_CAUSE_LAYOUT,
  unwritten = CLGEMM_CAUSE_UNWRITTEN,
  short_sum = CLGEMM_CAUSE_SHORT_SUM,
  scaled = CLGEMM_CAUSE_SCALED,
  shifted = CLGEMM_CAUSE_SHIFTED,
  pattern = CLGEMM_CAUSE_PATTERN,
  low_precision = CLGEMM_CAUSE_LOW_PRECISION,
  unexplained = CLGEMM_CAUSE_UNEXPLAINED,
  epilogue = CLGEMM_CAUSE_EPILOGUE,
  repeated_terms = CLGEMM_CAUSE_REPEATED_TERMS,
  nibble_order = CLGEMM_CAUSE_NIBBLE_ORDER,
  zero_point = CLGEMM_CAUSE_ZERO_POINT,
  scales = CLGEMM_CAUSE_SCALES,
  saturation = CLGEMM_CAUSE_SATURATION,
  wrong_group = CLGEMM_CAUSE_WRONG_GROUP,
};

struct Cause {
  CauseId id;
  std::string name;  ///< "swapped-operands", and so on.
  double share;      ///< Of the wrong elements, that it explains.
  std::string evidence, advice;
};

using Comparison = clgemm_comparison;

/// It outlives the arrays, and is cheap to copy. It is true if the result is right.
class CheckReport {
 public:
  /// Takes the report over.
  explicit CheckReport(const clgemm_check_report* report)
      : report_(report, clgemm_destroy_check_report) {}

  bool right() const { return report_->right != 0; }
  explicit operator bool() const { return right(); }
  /// Neither right nor wrong: rounding can explain errors so large that a fault would look the
  /// same.
  bool undecided() const { return report_->undecided != 0; }
  /// Whether the report is about that output. C then has no wrong element.
  bool of_pre_activation() const { return report_->of_pre_activation != 0; }

  std::int64_t rows() const { return report_->rows; }
  std::int64_t rows_recomputed() const { return report_->rows_recomputed; }
  std::int64_t rows_unchecked() const { return report_->rows_unchecked; }
  std::int64_t wrong() const { return report_->wrong; }
  double relative_error() const { return report_->relative_error; }
  Comparison worst() const { return report_->worst; }
  std::vector<Comparison> mismatches() const {
    return {report_->mismatches, report_->mismatches + report_->mismatch_count};
  }

  /// The likeliest first.
  std::vector<Cause> causes() const {
    std::vector<Cause> all(report_->cause_count);
    std::transform(
        report_->causes, report_->causes + all.size(), all.begin(), [](const clgemm_cause& raw) {
          return Cause{static_cast<CauseId>(raw.id), raw.name, raw.share, raw.evidence, raw.advice};
        });
    return all;
  }

  std::string text() const { return report_->text; }
  std::string json() const { return report_->json; }

  friend std::ostream& operator<<(std::ostream& out, const CheckReport& report) {
    return out << report.text();
  }

 private:
  std::shared_ptr<const clgemm_check_report> report_;
};

namespace detail {

template <class Function, class... Results>
void call_on_host(Function function, const HostArray& a, const HostArray& b, const HostArray& c,
                  const CheckOptions& options, Results*... results) {
  const auto array = [](const std::optional<HostArray>& view) { return view ? &*view : nullptr; };
  const auto scales = [](const std::optional<HostScales>& of) {
    return of ? clgemm_host_scales{&of->values, of->block_rows, of->block_cols}
              : clgemm_host_scales{};
  };
  const clgemm_check_options raw{sizeof raw,
                                 array(options.initial_c),
                                 array(options.bias),
                                 static_cast<clgemm_activation>(options.activation),
                                 static_cast<clgemm_f32_math>(options.f32_math),
                                 scales(options.a_scales),
                                 scales(options.b_scales),
                                 array(options.gate),
                                 array(options.residual),
                                 array(options.pre_activation),
                                 array(options.group_offsets)};
  check(function(to_c(options.alpha), &a, &b, to_c(options.beta), &c, &raw, results...));
}

}  // namespace detail

/// Computes the product into C, in higher precision, and rounds it once.
inline void reference_gemm(const HostArray& a, const HostArray& b, const WritableHostArray& c,
                           const CheckOptions& options = {}) {
  detail::call_on_host(clgemm_reference_gemm, a, b, c, options);
}

/// Judges whether C is the product, and explains it if it is not. Only bad arguments throw.
[[nodiscard]] inline CheckReport check(const HostArray& a, const HostArray& b, const HostArray& c,
                                       const CheckOptions& options = {}) {
  const clgemm_check_report* report = nullptr;
  detail::call_on_host(clgemm_check_gemm, a, b, c, options, &report);
  return CheckReport(report);
}

/// The same verdict, without causes and a map.
[[nodiscard]] inline CheckReport compare(const HostArray& a, const HostArray& b, const HostArray& c,
                                         const CheckOptions& options = {}) {
  const clgemm_check_report* report = nullptr;
  detail::call_on_host(clgemm_compare_gemm, a, b, c, options, &report);
  return CheckReport(report);
}

}  // namespace clgemm
