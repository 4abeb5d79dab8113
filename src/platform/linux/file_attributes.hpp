// What a file has beside its bytes: an owner, a group, a mode, an access list and other attributes.
#pragma once

#include <sys/stat.h>

#include <filesystem>

namespace clgemm::platform {

/// Gives the open file those of `model`, whose status is `wanted`. Returns false if this user
/// cannot. A file that starts closed to all but its owner is at no step more open than the model.
bool copy_attributes(const std::filesystem::path& model, const struct stat& wanted, int file);

}  // namespace clgemm::platform
