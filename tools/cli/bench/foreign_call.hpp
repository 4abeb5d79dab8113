// A call of a C function whose arguments are known only at run time.
#pragma once

#include "cli/bench/contender.hpp"

#include <variant>

namespace clgemm::cli {

/// On x86-64 and AArch64, floating-point arguments fill registers of their own, every other takes
/// one word, and a function ignores what it does not expect. So the types of two scalars and a
/// fixed run of words can stand for any signature of BLAS.
class ForeignCall {
 public:
  explicit ForeignCall(void* function) : function_(function) {
#if !defined(__x86_64__) && !defined(__aarch64__)
    throw Unavailable("its routines can be called only on x86-64 and AArch64");
#endif
  }

  void add_integer(Index value) { words_.at(word_count_++) = value; }
  void add_pointer(const void* value) { add_integer(reinterpret_cast<std::intptr_t>(value)); }

  /// A complex value goes as OpenCL's vector type.
  void add_value(Scalar value, Type type) {
    const std::complex<float> narrow(value);
    values_.at(value_count_++) = type == Type::f32   ? Value(narrow.real())
                                 : type == Type::f64 ? Value(value.real())
                                 : type == Type::c32
                                     ? Value(cl_float2{{narrow.real(), narrow.imag()}})
                                     : Value(cl_double2{{value.real(), value.imag()}});
  }

  template <class Result>
  Result make() const {
    const auto with_values = [&](auto... values) {
      const auto with_words = [&](auto... words) {
        return call_at<Result>(function_, values..., words...);
      };
      return std::apply(with_words, words_);
    };
    return std::visit(with_values, values_[0], values_[1]);
  }

 private:
  using Value = std::variant<float, double, cl_float2, cl_double2>;

  void* function_;
  std::array<Value, 2> values_{};
  std::array<std::intptr_t, 24> words_{};
  std::size_t value_count_ = 0, word_count_ = 0;
};

}  // namespace clgemm::cli
