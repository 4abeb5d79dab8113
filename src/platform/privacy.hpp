// Folders and files that nobody but this user can have filled. The functions throw
// std::runtime_error, with the reason, for any other.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace clgemm::platform {

enum class Privacy {
  guarded,  ///< Only the user can write to it. It may be reached through a link.
  closed,   ///< Only the user can enter it, so the modes of its files do not matter.
};

void check_folder(const std::filesystem::path& folder, Privacy privacy);
/// Creates it as a closed one, if it is not there, and checks it.
void make_folder(const std::filesystem::path& folder, Privacy privacy);

/// Up to `limit` bytes of the user's own file in a closed folder. Nothing, if there is no such
/// file. The checks are on what was opened, so those who can write further up gain nothing.
std::optional<std::string> read_private(const std::filesystem::path& file, std::uintmax_t limit);

}  // namespace clgemm::platform
