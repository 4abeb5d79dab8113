#include "core/printable.hpp"

#include "core/text.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace clgemm {
namespace {

bool is_text(std::uint32_t code) {
  constexpr std::pair<std::uint32_t, std::uint32_t> others[] = {
      {0x80, 0x9f},      // Control characters.
      {0x2028, 0x202e},  // These end a line, or turn what follows them round,
      {0x2066, 0x2069},  // as do these.
      {0xd800, 0xdfff},  // XML forbids the rest.
      {0xfffe, 0xffff}, {0x110000, UINT32_MAX}};
  return std::ranges::none_of(
      others, [=](const auto& range) { return code >= range.first && code <= range.second; });
}

/// The bytes of the first character. None if it is a control character, or no character at all.
std::size_t printable_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const std::size_t length = std::countl_one(lead);
  if (length == 0) return lead >= ' ' && lead <= '~' ? 1 : 0;
  if (length == 1 || length > std::min<std::size_t>(text.size(), 4)) return 0;
  std::uint32_t code = lead & (0x7f >> length);
  for (const unsigned char next : text.substr(1, length - 1)) {
    if (std::countl_one(next) != 1) return 0;
    code = code << 6 | (next & 0x3f);
  }
  // Below these lie longer spellings of shorter characters.
  constexpr std::array<std::uint32_t, 3> least{0x80, 0x800, 0x10000};
  return code >= least.at(length - 2) && is_text(code) ? length : 0;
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
