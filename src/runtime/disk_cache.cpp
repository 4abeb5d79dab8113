#include "runtime/disk_cache.hpp"

#include "core/atomic_file.hpp"
#include "core/text.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <vector>

namespace clgemm::runtime {
namespace {

namespace fs = std::filesystem;

/// 64-bit FNV-1a. An entry holds its whole key, so a collision of names costs only a rebuild.
std::string digest(std::string_view bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : bytes) hash = (hash ^ byte) * 0x100000001b3;
  return formatted("{:016x}", hash);
}

/// An entry is this line, then the key, a NUL and the binary.
std::string header_for(std::string_view body) {
  return formatted("clgemm program 1 {}\n", digest(body));
}

/// Entries are code that will run, so nobody else may be able to put one there.
void make_private_folder(const fs::path& folder, mode_t forbidden) {
  fs::create_directories(folder.parent_path());
  mkdir(folder.c_str(), S_IRWXU);
  struct stat status {};
  if (stat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode))
    throw std::runtime_error(formatted("cannot create the folder {}", folder.string()));
  if ((status.st_uid != geteuid() && status.st_uid != 0) || (status.st_mode & forbidden) != 0)
    throw std::runtime_error(formatted("others can write to {}", folder.string()));
}

bool is_ours(const fs::path& file) {
  const std::string stem = file.stem().string();
  return stem.starts_with(".clgemm-") ||
         (stem.size() == 16 && stem.find_first_not_of("0123456789abcdef") == std::string::npos);
}

void trim(const fs::path& folder, std::uintmax_t limit) {
  struct File {
    fs::file_time_type used;
    std::uintmax_t size;
    fs::path path;
  };
  std::vector<File> files;
  std::error_code gone;  // another process may be trimming too
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    File file{entry.last_write_time(gone), entry.file_size(gone), entry.path()};
    if (!gone && is_ours(file.path)) files.push_back(std::move(file));
  }
  std::ranges::sort(files, std::greater{}, &File::used);
  std::uintmax_t total = 0;
  for (const File& file : files) {
    total += file.size;
    if (total > limit) fs::remove(file.path, gone);
  }
}

}  // namespace

void DiskCache::check_usable() const { file_for({}, "programs", ""); }

std::optional<std::string> DiskCache::load(std::string_view key) const {
  const fs::path path = file_for(key, "programs", ".bin");
  std::error_code absent;
  const std::uintmax_t size = fs::file_size(path, absent);
  if (absent) return std::nullopt;

  std::string entry(std::min(size, limit_), '\0');
  std::ifstream(path, std::ios::binary).read(entry.data(), std::ssize(entry));
  const std::string_view body = std::string_view(entry).substr(entry.find('\n') + 1);
  if (!entry.starts_with(header_for(body)))
    throw std::runtime_error(formatted("{} is damaged", path.string()));
  if (!body.starts_with(std::string(key) + '\0')) return std::nullopt;

  fs::last_write_time(path, fs::file_time_type::clock::now(), absent);
  return std::string(body.substr(key.size() + 1));
}

void DiskCache::store(std::string_view key, std::string_view binary) const {
  const std::string body = std::string(key).append(1, '\0').append(binary);
  write(file_for(key, "programs", ".bin"), header_for(body) + body, limit_ - limit_ / 16);
}

fs::path DiskCache::store_report(std::string_view key, std::string_view report) const {
  fs::path path = file_for(key, "reports", ".txt");
  write(path, report, limit_ / 16);
  return path;
}

fs::path DiskCache::file_for(std::string_view key, const char* kind, const char* ending) const {
  if (folder_.empty()) throw std::runtime_error("neither CLGEMM_CACHE_DIR nor HOME is set");
  // The outer folder may be the user's own, made group-writable by a common umask.
  make_private_folder(folder_.has_filename() ? folder_ : folder_.parent_path(), S_IWOTH);
  make_private_folder(folder_ / kind, S_IWOTH | S_IWGRP);
  return folder_ / kind / (digest(key) + ending);
}

void DiskCache::write(const fs::path& path, std::string_view bytes, std::uintmax_t limit) const {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
  trim(path.parent_path(), limit);
}

}  // namespace clgemm::runtime
