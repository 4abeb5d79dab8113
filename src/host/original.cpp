#include "host/original.hpp"

#include "host/width.hpp"

#include <algorithm>

// The system's BLAS calls the program's own error handlers, but finds them only if the program
// exports them. The linker sees to that when a library refers to them, and it may have dropped the
// BLAS itself as unused.
extern "C" {
[[gnu::weak]] void xerbla_();
[[gnu::weak]] void cblas_xerbla();
}

namespace clgemm::host {

using namespace platform::loader;

namespace {

[[gnu::used]] void (*const error_handlers[])() = {xerbla_, cblas_xerbla};

constexpr std::array usual_libraries{"libblas.so.3", "libcblas.so.3", "libopenblas.so.0",
                                     "libflexiblas.so.3"};

bool is_ours(const void* address) { return object_at(address) == object_at(&usual_libraries); }

class OriginalSearch {
 public:
  OriginalSearch(Symbol symbol, const Object* caller)
      : symbol_(symbol), name_(symbol.name()), caller_(caller), first_(Library("").find(name())) {}

  Original run() const {
    void* function = caller_ == nullptr ? in_global_scope(nullptr) : bound_for(*caller_);
    // An object that does not know the name did not make the call: it called a function that ended
    // in a jump, or one whose address it was given.
    const bool is_direct = caller_ != nullptr && knows_name(*caller_);
    if (!is_direct) function = among_all_callers(function);
    if (function == nullptr) function = of_any_library();
    return {function, is_direct && function != nullptr};
  }

 private:
  const char* name() const { return name_.data(); }

  bool knows_name(const Object& object) const {
    return import_of(object, name()).exists ||
           object_at(Library(file_of(object)).find(name())) == &object;
  }

  /// A wrapper that stands before us has just called us, and must not get the call back. Nor
  /// must the stub by which a program at a fixed address stands for an import.
  bool is_usable(const void* function) const {
    const Object* home = object_at(function);
    return function != nullptr && !is_ours(function) && !is_program(home) &&
           (function != first_ || home != caller_);
  }

  void* in_global_scope(const char* version) const {
    // Without `first_` we belong to a plug-in, and what follows us is that one's affair.
    void* next = first_ == nullptr ? nullptr : find_next(name(), version);
    return is_usable(next) ? next : is_usable(first_) ? first_ : nullptr;
  }

  /// Where we come first, as in what was linked against us, the search goes on past us.
  void* in_scope_of(const Library& library, const char* version, int depth = 4) const {
    void* function = library.find(name(), version);
    if (function == nullptr || is_usable(function)) return function;
    const bool found = depth > 0 && any_dependency(library.object(), [&](const char* needed) {
                         function = in_scope_of(Library(needed), version, depth - 1);
                         return function != nullptr;
                       });
    return found ? function : nullptr;
  }

  /// The dynamic linker's rule: the global scope, as it was then, and after it the object's own.
  void* bound_for(const Object& object) const {
    const char* version = import_of(object, name()).version;
    const Library root = Library::root_of(object);
    void* global = in_global_scope(version);
    if (global != nullptr && (!root || is_program(&root.object()) || binds_lazily(object, name())))
      return global;
    void* own = in_scope_of(root, version);
    if (own == nullptr || own == global) return global;
    return global != nullptr && was_global(global, root.object(), own) ? global : own;
  }

  /// Whether `function` was in the global scope when the plug-in came, which has its `own`.
  bool was_global(void* function, const Object& plug_in, void* own) const {
    const Object* home = object_at(function);
    if (home == nullptr) return true;
    const Library root = Library::root_of(*home);
    if (!root || is_program(&root.object())) return true;
    // A second dlopen() may have made an earlier library global, which leaves no trace. That must
    // be so if the plug-in could not work with its integers.
    return !was_loaded_before(plug_in, root.object()) &&
           (width_of(function, symbol_) != Width::wide || width_of(own, symbol_) == Width::wide);
  }

  /// `choice`, or that of an object which imports the name. Where they differ, the first with
  /// narrow integers is taken, since it reads those of a wide caller rightly too.
  void* among_all_callers(void* choice) const {
    const auto imports = [&](const Object& object) { return import_of(object, name()).exists; };
    Library::any(imports, [&](Library& library) {
      // Unless it is bound to us, it is none of our callers.
      void* reached = first_ != nullptr ? first_ : Library::root_of(library.object()).find(name());
      if (!is_ours(reached)) return false;
      void* function = bound_for(library.object());
      if (function == nullptr) function = of_any_library();
      if (function == nullptr || function == choice) return false;
      if (choice != nullptr && width_of(choice, symbol_) != Width::wide) return true;
      choice = function;
      return false;
    });
    return choice;
  }

  /// For a caller with no BLAS but ours, whose integers are narrow.
  void* of_any_library() const {
    void* function = nullptr;
    const auto serves = [&](Library& library) {
      function = library.find(name());
      if (!is_usable(function) || width_of(function, symbol_) != Width::narrow) return false;
      Library(file_of(*object_at(function))).keep();
      return true;
    };
    const auto load = [&](const char* file) {
      Library library(file, true);
      return serves(library);
    };
    const bool found = Library::any([](const Object&) { return true; }, serves) ||
                       std::ranges::any_of(usual_libraries, load);
    return found ? function : nullptr;
  }

  Symbol symbol_;
  std::array<char, 32> name_;
  const Object* caller_;
  void* first_;  ///< In the global scope, ours included.
};

}  // namespace

Original find_original(Symbol symbol, const Object* caller) {
  const Original found = OriginalSearch(symbol, caller).run();
  forget_failures();
  return found;
}

}  // namespace clgemm::host
