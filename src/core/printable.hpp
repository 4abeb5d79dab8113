// Names and paths come from outside. These keep a terminal, a log or a shell from obeying them.
#pragma once

#include <string>
#include <string_view>

namespace clgemm {

/// On one line and in UTF-8: line ends become \n, and other bytes that are not text \xNN. A second
/// pass changes nothing.
std::string printable(std::string_view text);

/// Likewise, but line ends and tabs stay.
std::string printable_lines(std::string_view text);

/// A printable word that a shell reads as exactly `text`.
std::string shell_word(std::string_view text);

}  // namespace clgemm
