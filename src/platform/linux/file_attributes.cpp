#include "platform/linux/file_attributes.hpp"

#include <linux/limits.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <sstream>
#include <string>

namespace clgemm::platform {
namespace {

bool copy_extended(const char* model, int file) {
  // The folder may have handed down an access list that the model lacks.
  if (fremovexattr(file, "system.posix_acl_access") != 0 && errno != ENODATA && errno != ENOTSUP)
    return false;
  std::string list(XATTR_LIST_MAX, '\0'), value(XATTR_SIZE_MAX, '\0');
  list.resize(std::max<ssize_t>(listxattr(model, list.data(), list.size()), 0));
  std::istringstream names(list);
  for (std::string name; std::getline(names, name, '\0');) {
    const ssize_t size = getxattr(model, name.c_str(), value.data(), value.size());
    if (size < 0 || fsetxattr(file, name.c_str(), value.data(), size, 0) != 0) return false;
  }
  return true;
}

}  // namespace

bool copy_attributes(const std::filesystem::path& model, const struct stat& wanted, int file) {
  // The owners go first, since the permissions are meant for them.
  return fchown(file, wanted.st_uid, wanted.st_gid) == 0 && copy_extended(model.c_str(), file) &&
         fchmod(file, wanted.st_mode & ALLPERMS) == 0;
}

}  // namespace clgemm::platform
