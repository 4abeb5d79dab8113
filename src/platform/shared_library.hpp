// Libraries that are loaded on demand. This needs no C++ runtime.
#pragma once

namespace clgemm::platform {

/// It stays loaded for good, since libraries keep threads and exit handlers.
class SharedLibrary {
 public:
  SharedLibrary() = default;
  /// A bare name is sought as the dependencies of the calling program or library are. The result is
  /// empty if it cannot be loaded.
  explicit SharedLibrary(const char* name);
  /// Why this thread's latest one is empty. Only the first to ask gets an answer.
  static const char* last_failure();

  explicit operator bool() const { return handle_ != nullptr; }
  /// Null if it has no such function.
  void* find(const char* function) const;

 private:
  void* handle_ = nullptr;
};

/// The file of the loaded library in which the address lies, or "".
const char* file_at(const void* address);

}  // namespace clgemm::platform
