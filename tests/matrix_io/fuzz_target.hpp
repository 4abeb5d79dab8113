// What libFuzzer and the seeded mutation test both do with an input.
#pragma once

#include <string_view>

namespace clgemm::test {

/// Reads `bytes` as they are, and again with options that depend on them. Returns whether the first
/// reading gave a matrix. Throws if either ends in anything but a sound matrix or a FileError.
bool is_readable(std::string_view bytes);

}  // namespace clgemm::test
