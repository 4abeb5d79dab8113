// libclgemm's C++ interface (C++17), a header over the C one. <clgemm/clgemm.h> has the details of
// each call. Failures are thrown as clgemm::Error.
#pragma once

#include <clgemm/clgemm.h>
#include <clgemm/check.hpp>
#include <clgemm/common.hpp>

#include <complex>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace clgemm {

template <>
struct TypeOf<cl_float2> : TypeOf<std::complex<float>> {};
template <>
struct TypeOf<cl_double2> : TypeOf<std::complex<double>> {};

/// An OpenCL object that stays the caller's: a raw one, or a wrapper such as cl::Buffer.
template <class Raw>
struct Borrowed {
  Raw raw;

  Borrowed(Raw object) : raw(object) {}
  Borrowed(std::nullptr_t) : raw(nullptr) {}
  template <class Wrapper, class = std::enable_if_t<std::is_invocable_r_v<Raw, const Wrapper&>>>
  Borrowed(const Wrapper& wrapper) : raw(wrapper()) {}
};

/// Events that stay the caller's: a braced list, or a container of cl_event or cl::Event.
struct EventList : std::vector<cl_event> {
  EventList() = default;
  EventList(std::initializer_list<Borrowed<cl_event>> events) { append(events); }
  template <class Container, class = typename Container::value_type>
  EventList(const Container& events) {
    append(events);
  }

 private:
  template <class Container>
  void append(const Container& events) {
    for (const Borrowed<cl_event> event : events) push_back(event.raw);
  }
};

/// Where to store an event: a cl_event*, or a cl::Event*, which gives up the event that it held.
class EventOut {
 public:
  EventOut() = default;
  EventOut(std::nullptr_t) {}
  template <class Event>
  EventOut(Event* event) : target_(event) {
    store_ = [](void* target, cl_event raw) { *static_cast<Event*>(target) = Event(raw); };
  }

  explicit operator bool() const { return target_ != nullptr; }
  void store(cl_event event) const {
    if (target_ != nullptr) store_(target_, event);
  }

 private:
  void* target_ = nullptr;
  void (*store_)(void*, cl_event) = nullptr;
};

/// A view of a buffer.
using Matrix = View<clgemm_matrix>;

/// A leading dimension `ld` of 0 means no padding.
inline Matrix row_major(Borrowed<cl_mem> buffer, Type type, std::int64_t rows, std::int64_t cols,
                        std::int64_t ld = 0) {
  return clgemm_row_major(buffer.raw, static_cast<clgemm_type>(type), rows, cols, ld);
}

inline Matrix col_major(Borrowed<cl_mem> buffer, Type type, std::int64_t rows, std::int64_t cols,
                        std::int64_t ld = 0) {
  return clgemm_col_major(buffer.raw, static_cast<clgemm_type>(type), rows, cols, ld);
}

template <class T>
Matrix row_major(Borrowed<cl_mem> buffer, std::int64_t rows, std::int64_t cols,
                 std::int64_t ld = 0) {
  return row_major(buffer, TypeOf<T>::value, rows, cols, ld);
}

template <class T>
Matrix col_major(Borrowed<cl_mem> buffer, std::int64_t rows, std::int64_t cols,
                 std::int64_t ld = 0) {
  return col_major(buffer, TypeOf<T>::value, rows, cols, ld);
}

inline std::vector<cl_device_id> list_devices() {
  std::size_t count = 0;
  detail::check(clgemm_list_devices(0, nullptr, &count));
  std::vector<cl_device_id> devices(count);
  detail::check(clgemm_list_devices(devices.size(), devices.data(), &count));
  return devices;
}

/// By number or by part of a name. An empty selector means CLGEMM_DEVICE, else the best device.
inline cl_device_id select_device(const std::string& selector = {}) {
  cl_device_id device = nullptr;
  detail::check(clgemm_select_device(selector.c_str(), &device));
  return device;
}

/// What the library knows of a device, as JSON.
inline std::string describe_device(Borrowed<cl_device_id> device) {
  const char* json = "";
  detail::check(clgemm_describe_device(device.raw, &json));
  return json;
}

enum class LogLevel : clgemm_log_level {
  error = CLGEMM_LOG_ERROR,
  warning = CLGEMM_LOG_WARNING,
  info = CLGEMM_LOG_INFO,
};

using Statistics = clgemm_statistics;

/// Runs work on one queue of the caller's. Many threads may share it.
class Handle {
 public:
  using LogCallback = std::function<void(LogLevel, const std::string&)>;

  explicit Handle(Borrowed<cl_command_queue> queue) {
    clgemm_handle handle = nullptr;
    detail::check(clgemm_create(queue.raw, &handle));
    handle_.reset(handle);
  }

  clgemm_handle get() const { return handle_.get(); }

  void set_scratch_limit(std::uint64_t bytes) {
    detail::check(clgemm_set_scratch_limit(get(), bytes));
  }

  /// Not while other threads use the handle. What the callback throws is dropped.
  void set_log_callback(LogCallback callback) {
    auto kept = std::make_unique<LogCallback>(std::move(callback));
    const clgemm_log_callback forward = [](clgemm_log_level level, const char* text, void* data) {
      (*static_cast<LogCallback*>(data))(static_cast<LogLevel>(level), text);
    };
    detail::check(clgemm_set_log_callback(get(), *kept ? forward : nullptr, kept.get()));
    callback_ = std::move(kept);
  }

  Statistics statistics() const {
    Statistics result{};
    result.size = sizeof result;
    detail::check(clgemm_get_statistics(get(), &result));
    return result;
  }

  /// One for each failed program that this handle has met, and each fault in the tuning file.
  std::vector<std::string> reports() const {
    std::vector<std::string> all;
    while (const char* report = clgemm_get_report(get(), all.size())) all.emplace_back(report);
    return all;
  }

 private:
  struct Destroy {
    void operator()(clgemm_handle handle) const { clgemm_destroy(handle); }
  };
  std::unique_ptr<LogCallback> callback_;
  std::unique_ptr<clgemm_handle_s, Destroy> handle_;
};

using Scales = ScalesOf<Matrix>;

struct GemmOptions {
  EventList wait_for = {};          ///< The call starts after these events.
  EventOut done = {};               ///< Covers the whole call.
  EventOut started = {};            ///< The first launch, for profiling.
  std::optional<Matrix> bias = {};  ///< m x 1 (one per row) or 1 x n (one per column).
  Activation activation = Activation::none;
  std::string plan = {};  ///< Forces a family or a configuration: "tiled:tile_m=64,tile_n=32".
  F32Math f32_math = F32Math::by_default;  ///< Overrides CLGEMM_F32_MATH.
  std::optional<Scales> a_scales = {}, b_scales = {};
  std::optional<Matrix> gate = {};            ///< Multiplies what the activation gives.
  std::optional<Matrix> residual = {};        ///< Is added after that.
  std::optional<Matrix> pre_activation = {};  ///< Receives what the activation is given.
  std::optional<Matrix> group_offsets = {};   ///< The rows of A for each entry of B's batch.
};

namespace detail {

inline const clgemm_matrix* to_c(const std::optional<Matrix>& matrix) {
  return matrix ? &*matrix : nullptr;
}

inline clgemm_scales to_c(const std::optional<Scales>& scales) {
  if (!scales) return {};
  return {&scales->values, scales->block_rows, scales->block_cols};
}

/// All but the events.
inline clgemm_gemm_options to_c(const GemmOptions& options) {
  clgemm_gemm_options raw{};
  raw.size = sizeof raw;
  raw.bias = to_c(options.bias);
  raw.activation = static_cast<clgemm_activation>(options.activation);
  raw.f32_math = static_cast<clgemm_f32_math>(options.f32_math);
  raw.plan = options.plan.c_str();
  raw.a_scales = to_c(options.a_scales);
  raw.b_scales = to_c(options.b_scales);
  raw.gate = to_c(options.gate);
  raw.residual = to_c(options.residual);
  raw.pre_activation = to_c(options.pre_activation);
  raw.group_offsets = to_c(options.group_offsets);
  return raw;
}

/// Adds the events of `options` to `raw` for the length of `call`, which returns a status.
template <class Options, class Raw, class Call>
void with_events(const Options& options, Raw& raw, Call call) {
  cl_event done = nullptr;
  cl_event started = nullptr;
  raw.wait_count = options.wait_for.size();
  raw.wait_for = options.wait_for.data();
  raw.done = options.done ? &done : nullptr;
  raw.started = options.started ? &started : nullptr;
  const clgemm_status status = call();
  raw.done = raw.started = nullptr;
  check(status);
  options.done.store(done);
  options.started.store(started);
}

}  // namespace detail

/// Enqueues C = activation(alpha * A * B + beta * C + bias).
inline void gemm(const Handle& handle, Scalar alpha, const Matrix& a, const Matrix& b, Scalar beta,
                 const Matrix& c, const GemmOptions& options = {}) {
  clgemm_gemm_options raw = detail::to_c(options);
  detail::with_events(options, raw, [&] {
    return clgemm_gemm(handle.get(), detail::to_c(alpha), &a, &b, detail::to_c(beta), &c, &raw);
  });
}

/// What gemm would do, as JSON.
inline std::string explain_gemm(const Handle& handle, Scalar alpha, const Matrix& a,
                                const Matrix& b, Scalar beta, const Matrix& c,
                                const GemmOptions& options = {}) {
  const clgemm_gemm_options raw = detail::to_c(options);
  const char* json = "";
  detail::check(clgemm_explain_gemm(handle.get(), detail::to_c(alpha), &a, &b, detail::to_c(beta),
                                    &c, &raw, &json));
  return json;
}

/// Likewise, for the device that `facts` describes, as describe_device does.
inline std::string explain_gemm_for(const std::string& facts, Scalar alpha, const Matrix& a,
                                    const Matrix& b, Scalar beta, const Matrix& c,
                                    const GemmOptions& options = {}) {
  const clgemm_gemm_options raw = detail::to_c(options);
  const char* json = "";
  detail::check(clgemm_explain_gemm_for(facts.c_str(), detail::to_c(alpha), &a, &b,
                                        detail::to_c(beta), &c, &raw, &json));
  return json;
}

/// The plan that ran this thread's latest successful call.
inline std::string last_plan() { return clgemm_last_plan(); }

/// The arguments of one gemm.
struct GemmCall {
  Scalar alpha;
  Matrix a, b;
  Scalar beta;
  Matrix c;
  GemmOptions options = {};
};

/// Builds all that the calls will need. Their buffers may be null.
inline void build_ahead(const Handle& handle, const std::vector<GemmCall>& calls) {
  std::vector<clgemm_gemm_options> options(calls.size());
  std::vector<clgemm_gemm_call> raw(calls.size());
  for (std::size_t i = 0; i < calls.size(); ++i) {
    const GemmCall& call = calls[i];
    options[i] = detail::to_c(call.options);
    raw[i] = {detail::to_c(call.alpha), &call.a, &call.b,
              detail::to_c(call.beta),  &call.c, &options[i]};
  }
  detail::check(clgemm_build_ahead(handle.get(), raw.size(), raw.data()));
}

/// A view that owns its buffer, together with its copies. A Matrix made from it only borrows that.
class PreparedWeights : public Matrix {
 public:
  /// Takes over the buffer.
  explicit PreparedWeights(const clgemm_matrix& view)
      : Matrix(view), owner_(view.buffer, clReleaseMemObject) {}

 private:
  std::shared_ptr<std::remove_pointer_t<cl_mem>> owner_;
};

/// Enqueues a copy of `b` into the layout that is fastest beside an A of type `activations`.
inline PreparedWeights prepare_weights(const Handle& handle, const Matrix& b, Type activations,
                                       const GemmOptions& options = {}) {
  clgemm_gemm_options raw = detail::to_c(options);
  clgemm_matrix prepared{};
  detail::with_events(options, raw, [&] {
    return clgemm_prepare_weights(handle.get(), &b, static_cast<clgemm_type>(activations), &raw,
                                  &prepared);
  });
  return PreparedWeights(prepared);
}

}  // namespace clgemm
