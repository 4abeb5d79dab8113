// The program and its libraries, as the dynamic linker has them. This needs no C++ runtime.
#pragma once

#include "platform/function_ref.hpp"

#include <bit>
#include <cstdint>

struct link_map;

namespace clgemm::platform::loader {

/// In a list, in the order of loading, which starts with the program.
using Object = link_map;

/// As the object was named when it was loaded; "" for the program.
const char* file_of(const Object& object);

struct Place {
  const Object* object = nullptr;  ///< Null for generated code.
  /// It changes when the object is unloaded, and when another takes its addresses.
  std::uint64_t fingerprint = 0;
};
/// From glibc 2.35 on, this takes no lock.
Place place_of(const void* address);
inline const Object* object_at(const void* address) { return place_of(address).object; }

constexpr std::uint64_t hash_with(std::uint64_t hash, std::uint64_t word) {
  return std::rotl((hash ^ word) * 0x9e3779b97f4a7c15, 29);
}
/// It grows whenever an object is loaded or unloaded.
std::uint64_t changes_so_far();

/// Visits the names of the libraries that the object needs, until `visit` returns true.
bool any_dependency(const Object& object, FunctionRef<bool(const char* name)> visit);

struct Import {
  bool exists = false;
  const char* version = nullptr;
};
/// Whether the object takes the symbol from another.
Import import_of(const Object& object, const char* symbol);

/// Whether its calls of the symbol are bound as the first is made, and not as it is loaded.
bool binds_lazily(const Object& object, const char* symbol);
bool is_program(const Object* object);
bool was_loaded_before(const Object& one, const Object& other);

/// Whether this thread runs a constructor or a destructor for dlopen() or dlclose(), and so holds
/// the lock that these take.
bool is_inside_dynamic_linker();

/// In what follows the library into which this code is linked, in that one's own scope.
void* find_next(const char* symbol, const char* version);

/// Leaves the program no error of ours to find in the dynamic linker.
void forget_failures();

/// Keeps an object loaded for as long as it lives. It is empty if there is no such object.
class Library {
 public:
  /// One that is loaded already, unless `may_load`. The program's name is "".
  explicit Library(const char* name, bool may_load = false);
  Library(const Library&) = delete;
  ~Library();

  /// The object whose loading brought this one along. Its dependencies are the scope of both.
  static Library root_of(const Object& object);
  /// Visits those that `is_wanted`, which must not call the dynamic linker, in the order of
  /// loading, until `visit` returns true.
  static bool any(FunctionRef<bool(const Object&)> is_wanted, FunctionRef<bool(Library&)> visit);

  explicit operator bool() const { return handle_ != nullptr; }
  const Object& object() const;
  /// In the object or its dependencies; for the program, in the global scope.
  void* find(const char* symbol, const char* version = nullptr) const;
  /// The folders in which the object's own dependencies are sought.
  void visit_search_path(FunctionRef<void(const char* folder)> visit) const;
  /// From now on it stays loaded for good.
  void keep() { kept_ = true; }

 private:
  /// `choose` gets the program, and may walk the list from there.
  static Library chosen_by(FunctionRef<const Object*(const Object*)> choose);

  void* handle_ = nullptr;
  bool kept_ = false;
};

}  // namespace clgemm::platform::loader
