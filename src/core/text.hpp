// fmt's formatting, whatever the locale. Its implementation is compiled once, into text.cpp: that
// keeps libfmt out of what libclgemm needs at run time, and seconds out of every other file's
// build.
#pragma once

#define FMT_ASSERT(condition, message) static_cast<void>(0)  // or it would call into libfmt
#include <fmt/core.h>

#include <string>
#include <string_view>

namespace clgemm {

std::string formatted_from(fmt::string_view pattern, fmt::format_args values);

template <class... Values>
std::string formatted(fmt::format_string<const Values&...> pattern, const Values&... values) {
  return formatted_from(pattern, fmt::make_format_args(values...));
}

template <class Range>
std::string joined(const Range& values, std::string_view separator) {
  std::string text;
  std::string_view before;
  for (const auto& value : values) {
    text += formatted("{}{}", before, value);
    before = separator;
  }
  return text;
}

/// A value after its label, in the column that all such lines share.
std::string format_field(std::string_view label, std::string_view value);

}  // namespace clgemm
