#include "core/types.hpp"

namespace clgemm {
namespace {

template <class Value, std::size_t count>
std::optional<Value> find_named(const std::array<Value, count>& values, std::string_view name) {
  for (const Value value : values) {
    if (name_of(value) == name) return value;
  }
  return std::nullopt;
}

}  // namespace

std::string_view name_of(Type type) { return format_of(type).name; }

std::string_view name_of(Activation activation) {
  switch (activation) {
    case Activation::none: return "none";
    case Activation::relu: return "relu";
    case Activation::gelu: return "gelu";
    case Activation::gelu_tanh: return "gelu_tanh";
    case Activation::silu: return "silu";
  }
  return "unknown";
}

std::string_view name_of(F32Math math) {
  switch (math) {
    case F32Math::by_default: return "default";
    case F32Math::strict: return "strict";
    case F32Math::split: return "split";
    case F32Math::tf32: return "tf32";
  }
  return "unknown";
}

std::optional<Type> type_named(std::string_view name) { return find_named(all_types, name); }

std::optional<Activation> activation_named(std::string_view name) {
  return find_named(all_activations, name);
}

std::optional<F32Math> f32_math_named(std::string_view name) {
  return find_named(all_f32_maths, name);
}

}  // namespace clgemm
