// Words and numbers in text files. Nothing here depends on the locale.
#pragma once

#include "core/types.hpp"

#include <optional>
#include <string>
#include <string_view>

namespace clgemm::matrix_io {

inline constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

/// Removes the first word from `text` and returns it; empty if there is none.
std::string_view take_word(std::string_view& text);

std::string lower_case(std::string_view text);

/// A piece of a file, made fit for a message: in quotes, short and printable.
std::string excerpt(std::string_view text);

std::optional<Index> parse_integer(std::string_view word);

/// Takes what C and Fortran print, inf and nan included. Refuses a value beyond f64's largest.
std::optional<double> parse_real(std::string_view word);

}  // namespace clgemm::matrix_io
