#include "core/atomic_file.hpp"

#include <cerrno>
#include <random>
#include <string>
#include <system_error>
#include <utility>

namespace clgemm {

AtomicFile::AtomicFile(std::filesystem::path path)
    : path_(std::move(path)),
      draft_(path_.parent_path() / (".clgemm-" + std::to_string(std::random_device{}()) + ".part")),
      file_(std::fopen(draft_.c_str(), "wbxe")) {
  if (file_ == nullptr) fail();
}

AtomicFile::~AtomicFile() {
  if (file_ != nullptr) std::fclose(file_);
  std::error_code ignored;
  if (!draft_.empty()) std::filesystem::remove(draft_, ignored);
}

void AtomicFile::write(std::string_view bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), bytes.size(), 1, file_) != 1) fail();
}

void AtomicFile::commit() {
  if (std::fclose(std::exchange(file_, nullptr)) != 0) fail();
  if (std::rename(draft_.c_str(), path_.c_str()) != 0) fail();
  draft_.clear();
}

void AtomicFile::fail() const {
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), "cannot write " + path_.string());
}

}  // namespace clgemm
