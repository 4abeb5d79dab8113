#include "core/printable.hpp"

#include "core/text.hpp"

#include <algorithm>
#include <locale>
#include <utility>

namespace clgemm {
namespace {

/// The characters that are no text.
constexpr std::pair<char32_t, char32_t> obeyed[] = {
    {0x00, 0x1f},     {0x7f, 0x9f},       // Control characters.
    {0x061c, 0x061c}, {0x200e, 0x200f},   // Marks of the direction of writing.
    {0x2028, 0x202e}, {0x2066, 0x2069},   // These end a line, or turn what follows them round.
    {0xd800, 0xdfff}, {0xfffe, 0xffff}};  // XML forbids these.

/// The standard's decoder, which needs no locale. Only a derived one can be destroyed.
struct Utf8 : std::codecvt<char32_t, char8_t, std::mbstate_t> {};

/// The bytes of the first character. None if it is no text, or not UTF-8.
std::size_t printable_length(std::string_view text) {
  const auto *first = reinterpret_cast<const char8_t*>(text.data()), *next = first;
  char32_t code = 0, *end = nullptr;
  std::mbstate_t state{};
  Utf8().in(state, first, first + text.size(), next, &code, &code + 1, end);
  const auto has_it = [&](const auto& range) {
    return code >= range.first && code <= range.second;
  };
  return std::ranges::any_of(obeyed, has_it) ? 0 : next - first;
}

std::string escaped(std::string_view text, std::string_view kept) {
  std::string shown;
  while (!text.empty()) {
    const std::size_t length = kept.find(text[0]) == kept.npos ? printable_length(text) : 1;
    if (length > 0) {
      shown += text.substr(0, length);
    } else {
      shown += text[0] == '\n' ? "\\n" : formatted("\\x{:02x}", text[0] & 0xff);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return shown;
}

}  // namespace

std::string printable(std::string_view text) { return escaped(text, ""); }

std::string printable_lines(std::string_view text) { return escaped(text, "\n\t"); }

std::string shell_word(std::string_view text) {
  constexpr std::string_view plain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+,-./:=_";
  if (!text.empty() && text[0] != '=' && text.find_first_not_of(plain) == text.npos)
    return std::string(text);
  // Only $'...' can spell a byte that is not text. Its quotes and backslashes go in octal too, so
  // that a shell that lacks this form still sees one inert word.
  const bool spelled = printable(text) != text;
  std::string word = spelled ? "$'" : "'";
  for (const char letter : text) {
    if (spelled && (letter < ' ' || letter > '~' || letter == '\'' || letter == '\\')) {
      word += formatted("\\{:03o}", letter & 0xff);
    } else {
      word += letter == '\'' ? "'\\''" : std::string(1, letter);
    }
  }
  return word + '\'';
}

}  // namespace clgemm
