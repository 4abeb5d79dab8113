#include "runtime/disk_cache.hpp"

#include "core/printable.hpp"
#include "core/text.hpp"
#include "platform/atomic_file.hpp"
#include "platform/files.hpp"
#include "platform/privacy.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <sstream>
#include <tuple>

namespace clgemm::runtime {
namespace {

namespace fs = std::filesystem;
using platform::Privacy;
using Kind = DiskCache::Kind;

/// 64-bit FNV-1a. An entry holds its whole key, so a collision of names costs only a rebuild.
std::string digest(std::string_view bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : bytes) hash = (hash ^ byte) * 0x100000001b3;
  return formatted("{:016x}", hash);
}

/// One of the two folders in the cache.
struct Shelf {
  const char* name;
  const char* ending;
};
constexpr Shelf program_shelf{"programs", ".bin"}, report_shelf{"reports", ".txt"};

/// An entry is this, then the body: a label, the end of the line, the key, a NUL and the binary.
std::string header_for(std::string_view body) {
  return formatted("clgemm program 1 {}\n", digest(body));
}

/// Nothing, if there is no such entry. Throws if it is damaged or not to be trusted.
std::optional<std::string> read_body(const fs::path& path, std::uintmax_t limit) {
  const std::optional<std::string> entry = platform::read_private(path, limit);
  if (!entry) return std::nullopt;
  std::string body = entry->substr(entry->find('\n') + 1);
  if (!entry->starts_with(header_for(body)))
    throw std::runtime_error(formatted("{} is damaged", path.string()));
  return body;
}

std::string encode(const DiskCache::Label& label) {
  return formatted("{}\t{}\t{}\n", DiskCache::kind_names.at(static_cast<std::size_t>(label.kind)),
                   printable(label.device), printable(label.description));
}

DiskCache::Label decode(const std::string& body) {
  std::istringstream line(body.substr(0, body.find('\n')));
  std::string kind, device, description;
  for (std::string* field : {&kind, &device, &description}) std::getline(line, *field, '\t');
  const auto& names = DiskCache::kind_names;
  const auto* const named = std::ranges::find(names, kind);
  return {named == names.end() ? Kind::damaged : static_cast<Kind>(named - names.begin()), device,
          description};
}

DiskCache::Label label_of_program(const fs::path& path, std::uintmax_t limit) {
  try {
    if (const auto body = read_body(path, limit)) return decode(*body);
  } catch (const std::runtime_error&) {
    // What would not be loaded counts as damaged, whatever the reason.
  }
  return {Kind::damaged};
}

/// A report's first line sums it up, and its second names the device.
DiskCache::Label label_of_report(const fs::path& path) {
  std::ifstream report(path);
  std::string summary, word, device;
  std::getline(report, summary);
  std::getline(report >> word >> std::ws, device);
  return {Kind::report, word == "device:" ? device : "", summary};
}

/// Entries are code that will run, so nobody else may be able to put one there. A group is not
/// trusted even where it is the user's own: the folders that we make are closed under any umask.
std::array<std::pair<fs::path, Privacy>, 2> levels(const fs::path& folder, const char* shelf) {
  if (folder.empty()) throw std::runtime_error("neither CLGEMM_CACHE_DIR nor HOME is set");
  return {{{folder.has_filename() ? folder : folder.parent_path(), Privacy::guarded},
           {folder / shelf, Privacy::closed}}};
}

fs::path file_for(const fs::path& folder, const Shelf& shelf, std::string_view key) {
  for (const auto& [level, privacy] : levels(folder, shelf.name))
    platform::make_folder(level, privacy);
  return folder / shelf.name / (digest(key) + shelf.ending);
}

bool is_draft(const fs::path& file) {
  return file.extension() == ".part" && file.stem().string().starts_with(".clgemm-");
}

struct File {
  fs::file_time_type used;
  std::uintmax_t size;
  fs::path path;
};

std::vector<File> our_files(const fs::path& folder, const Shelf& shelf) {
  std::vector<File> files;
  std::error_code gone;  // another process may be removing files too
  if (folder.empty() || !fs::is_directory(fs::symlink_status(folder / shelf.name, gone)))
    return files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder / shelf.name)) {
    const std::string stem = entry.path().stem().string();
    const bool named_by_us = entry.path().extension() == shelf.ending && stem.size() == 16 &&
                             stem.find_first_not_of("0123456789abcdef") == std::string::npos;
    if ((!named_by_us && !is_draft(entry.path())) || entry.is_symlink(gone)) continue;
    File file{entry.last_write_time(gone), entry.file_size(gone), entry.path()};
    if (!gone) files.push_back(std::move(file));
  }
  return files;
}

/// Then removes what was used longest ago, until the shelf holds at most `limit` bytes.
fs::path write(const fs::path& folder, const Shelf& shelf, std::string_view key,
               std::string_view bytes, std::uintmax_t limit) {
  fs::path path = file_for(folder, shelf, key);
  platform::AtomicFile draft(path, platform::AtomicFile::Old::discarded);
  draft.write(bytes);
  draft.commit();

  std::vector<File> files = our_files(folder, shelf);
  std::error_code gone;
  std::ranges::sort(files, std::greater{}, &File::used);
  std::uintmax_t total = 0;
  for (const File& file : files) {
    total += file.size;
    if (total > limit) fs::remove(file.path, gone);
  }
  return path;
}

}  // namespace

void DiskCache::check_usable() const { file_for(folder_, program_shelf, {}); }

std::optional<std::string> DiskCache::why_unusable() const {
  try {
    for (const auto& [level, privacy] : levels(folder_, program_shelf.name))
      if (fs::exists(level)) platform::check_folder(level, privacy);
    fs::path nearest = folder_ / program_shelf.name;
    while (!fs::exists(nearest) && nearest.has_relative_path()) nearest = nearest.parent_path();
    if (fs::is_directory(nearest) && !platform::why_unwritable(nearest)) return std::nullopt;
    return formatted("cannot write to {}", nearest.string());
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

std::vector<DiskCache::Entry> DiskCache::entries() const {
  std::vector<Entry> all;
  for (const auto& [used, size, path] : our_files(folder_, program_shelf))
    all.push_back(
        {path, size, is_draft(path) ? Label{Kind::damaged} : label_of_program(path, limit_)});
  for (const auto& [used, size, path] : our_files(folder_, report_shelf))
    all.push_back({path, size, is_draft(path) ? Label{Kind::damaged} : label_of_report(path)});
  std::ranges::sort(all, {}, [](const Entry& entry) {
    return std::tie(entry.label.device, entry.label.kind, entry.label.description, entry.path);
  });
  return all;
}

std::vector<DiskCache::Entry> DiskCache::clear() const {
  std::vector<Entry> all = entries();
  for (const Entry& entry : all) fs::remove(entry.path);
  return all;
}

std::optional<std::string> DiskCache::load(std::string_view key) const {
  const fs::path path = file_for(folder_, program_shelf, key);
  const std::optional<std::string> body = read_body(path, limit_);
  if (!body) return std::nullopt;
  const std::string_view keyed = std::string_view(*body).substr(body->find('\n') + 1);
  if (!keyed.starts_with(std::string(key) + '\0')) return std::nullopt;

  std::error_code read_only;
  fs::last_write_time(path, fs::file_time_type::clock::now(), read_only);
  return std::string(keyed.substr(key.size() + 1));
}

void DiskCache::store(std::string_view key, std::string_view binary, const Label& label) const {
  const std::string body = encode(label).append(key).append(1, '\0').append(binary);
  write(folder_, program_shelf, key, header_for(body) + body, limit_ - limit_ / 16);
}

std::optional<std::string> DiskCache::load_if_sound(std::string_view key) const {
  try {
    return fs::exists(folder_ / program_shelf.name) ? load(key) : std::nullopt;
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

std::string DiskCache::store_if_first(std::string_view key, const std::string& value,
                                      const Label& label) const {
  const platform::FileLock lock(file_for(folder_, program_shelf, key));
  if (std::optional<std::string> first = load_if_sound(key)) return std::move(*first);
  store(key, value, label);
  return value;
}

fs::path DiskCache::store_report(std::string_view key, std::string_view report) const {
  return write(folder_, report_shelf, key, report, limit_ / 16);
}

}  // namespace clgemm::runtime
