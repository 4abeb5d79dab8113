#include "cli/bench/c_function.hpp"

#include <stdexcept>

namespace clgemm::cli::bench {
namespace {

ffi_type* ffi_type_of(Type type) {
  static ffi_type* floats[] = {&ffi_type_float, &ffi_type_float, nullptr};
  static ffi_type* doubles[] = {&ffi_type_double, &ffi_type_double, nullptr};
  static ffi_type c32{0, 0, FFI_TYPE_STRUCT, floats}, c64{0, 0, FFI_TYPE_STRUCT, doubles};
  if (is_complex(type)) return is_double(type) ? &c64 : &c32;
  return type == Type::i32 ? &ffi_type_sint : is_double(type) ? &ffi_type_double : &ffi_type_float;
}

std::vector<std::byte> stored(Type type, std::span<const Scalar> values) {
  std::vector<std::byte> bytes(values.size() * size_of(type));
  for (Index i = 0; i < std::ssize(values); ++i) store_element(type, bytes.data(), i, values[i]);
  return bytes;
}

}  // namespace

void CFunction::add(ffi_type* type, Memory values, std::size_t count) {
  const auto step = static_cast<Index>(count == 1 ? 0 : values.size() / count);
  arguments_.push_back({std::move(values), step});
  types_.push_back(type);
}

void CFunction::add_values(Type type, std::span<const Scalar> values) {
  add(ffi_type_of(type), stored(type, values), values.size());
}

void CFunction::add_addresses(Type type, std::span<const Scalar> values) {
  const Memory& kept = pointed_at_.emplace_back(stored(type, values));
  std::vector<const void*> addresses(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) addresses[i] = &kept[i * size_of(type)];
  add(addresses);
}

void CFunction::add_array(Type type, std::span<const Scalar> values) {
  add_array(stored(type, values));
}

void CFunction::add_array(std::span<const std::byte> bytes) {
  add(pointed_at_.emplace_back(bytes.begin(), bytes.end()).data());
}

void CFunction::bind(void* address, std::optional<Type> returns) {
  address_ = address;
  if (ffi_prep_cif(&interface_, FFI_DEFAULT_ABI, static_cast<unsigned>(types_.size()),
                   returns ? ffi_type_of(*returns) : &ffi_type_void, types_.data()) != FFI_OK)
    throw std::logic_error("libffi refuses a peer's signature");
}

double CFunction::operator()(Index entry) const {
  std::array<const void*, 32> values;
  for (std::size_t i = 0; i < arguments_.size(); ++i) values.at(i) = arguments_[i].at(entry);
  union {
    ffi_sarg integer;
    float f32;
    double f64;
  } result{};
  ffi_call(&interface_, FFI_FN(address_), &result, const_cast<void**>(values.data()));
  if (interface_.rtype == &ffi_type_float) return result.f32;
  return interface_.rtype == &ffi_type_double ? result.f64 : static_cast<int>(result.integer);
}

}  // namespace clgemm::cli::bench
