// Vectors that a test writes out, for calls whose right result it knows.
#pragma once

#include "blas/harness.hpp"

namespace clgemm::test {

using Values = std::vector<Scalar>;
inline constexpr Scalar i{0, 1};

/// A tight vector on the device.
class Column {
 public:
  Column(const Rig& rig, HostMatrix initial)
      : rig_(rig),
        host_(std::move(initial)),
        buffer_(rig.context, CL_MEM_COPY_HOST_PTR, host_.bytes.size(), host_.bytes.data()) {}
  Column(const Rig& rig, Type type, const Values& values) : Column(rig, stored(type, values)) {}

  operator Matrix() const { return part(0, host_.layout.rows); }
  Matrix part(Index offset, Index n, Index step = 1) const {
    Matrix view = vector_view(buffer_, host_.type, n, step);
    view.offset += offset;
    return view;
  }
  /// Vectors of n, one after another.
  Matrix batch_of(Index n) const {
    Matrix view = part(0, n);
    view.batch = host_.layout.rows / n;
    return view;
  }

  const HostMatrix& read() {
    rig_.queue.enqueueReadBuffer(buffer_, CL_TRUE, 0, host_.bytes.size(), host_.bytes.data());
    return host_;
  }
  Values values() {
    read();
    Values all(host_.layout.rows);
    for (Index row = 0; row < std::ssize(all); ++row) all[row] = host_.at(0, row, 0);
    return all;
  }
  double value() { return values().front().real(); }

 private:
  static HostMatrix stored(Type type, const Values& values) {
    HostMatrix host(type, Layout::dense(std::ssize(values), 1));
    host.generate([&](Index, Index row, Index) { return values[row]; });
    return host;
  }

  const Rig& rig_;
  HostMatrix host_;
  cl::Buffer buffer_;
};

inline Values unknown(std::size_t count) {
  Values values(count, not_a_number);
  return values;
}

using Reducer = void (*)(const Handle&, const Matrix&, const Matrix&, const BlasOptions&);

inline double reduced(const Rig& rig, Reducer reducer, const Matrix& x, Type type,
                      const BlasOptions& options) {
  Column result(rig, type, unknown(1));
  reducer(rig.handle, x, result, options);
  return result.value();
}

inline void check_refusal(Status status, const std::string& message,
                          const std::function<void()>& call) {
  const Error error = error_of(call);
  CHECK(error.status() == status);
  CHECK(error.what() == message);
}

}  // namespace clgemm::test
