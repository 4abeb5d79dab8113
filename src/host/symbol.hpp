// Which of the exported functions a program has called.
#pragma once

#include "host/call.hpp"

#include <cstdio>

namespace clgemm::host {

enum class Interface { fortran, cblas };

/// What stands before and after "dgemm" in each interface.
struct Spelling {
  const char *prefix, *suffix;
};
inline constexpr std::array spellings{Spelling{"", "_"}, Spelling{"cblas_", ""}};

struct Symbol {
  Interface interface;
  Routine routine;
  Type type;

  static constexpr std::size_t count = spellings.size() * routine_names.size() * 4;
  /// Below `count`.
  std::size_t number() const {
    const std::size_t row = static_cast<std::size_t>(interface) * routine_names.size();
    return (row + static_cast<std::size_t>(routine)) * 4 + letter();
  }

  /// Such as "dgemm_" or "cblas_dgemm".
  std::array<char, 32> name() const {
    const auto [prefix, suffix] = spellings[static_cast<std::size_t>(interface)];
    std::array<char, 32> text{};
    std::snprintf(text.data(), text.size(), "%s%c%s%s", prefix, "sdcz"[letter()],
                  name_of(routine).data(), suffix);
    return text;
  }

 private:
  std::size_t letter() const { return 2 * is_complex(type) + is_double(type); }
};

}  // namespace clgemm::host
