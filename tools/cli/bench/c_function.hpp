// A C function and its arguments, known only at run time, to be called for each entry of a batch.
#pragma once

#include "core/host_matrix.hpp"

#include <ffi.h>

#include <utility>

namespace clgemm::cli::bench {

class CFunction {
 public:
  /// The next argument: an integer or a pointer. It has one value, or one for each entry.
  template <class Value>
  void add(const std::vector<Value>& values) {
    const auto bytes = std::as_bytes(std::span(values));
    add(std::is_pointer_v<Value>       ? &ffi_type_pointer
        : sizeof(Value) == sizeof(int) ? &ffi_type_sint
                                       : &ffi_type_sint64,
        {bytes.begin(), bytes.end()}, values.size());
  }
  template <class Value>
  void add(Value value) {
    add(std::vector{value});
  }
  /// Likewise, in an element type. A complex value goes as a struct.
  void add_values(Type type, std::span<const Scalar> values);
  void add_addresses(Type type, std::span<const Scalar> values);
  /// One pointer to all of them.
  void add_array(Type type, std::span<const Scalar> values);
  void add_array(std::span<const std::byte> bytes);

  /// After the last argument. It returns i32, f32, f64 or nothing.
  void bind(void* address, std::optional<Type> returns);
  /// Several threads may call at once.
  double operator()(Index entry) const;
  /// Without libffi's tenth of a microsecond, for a function that returns nothing.
  template <class... Parameters>
  void call_as(Index entry) const {
    [&]<std::size_t... i>(std::index_sequence<i...>) {
      reinterpret_cast<void (*)(Parameters...)>(address_)(
          *static_cast<const Parameters*>(arguments_[i].at(entry))...);
    }
    (std::index_sequence_for<Parameters...>{});
  }

 private:
  using Memory = std::vector<std::byte>;
  struct Argument {
    const void* at(Index entry) const { return values.data() + entry * step; }

    Memory values;
    Index step;
  };

  void add(ffi_type* type, Memory values, std::size_t count);

  std::vector<Argument> arguments_;
  std::vector<ffi_type*> types_;
  std::vector<Memory> pointed_at_;
  void* address_ = nullptr;
  mutable ffi_cif interface_{};
};

}  // namespace clgemm::cli::bench
