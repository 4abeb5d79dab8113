#include "matrix_io/encoding.hpp"

#include "matrix_io/matrix_io.hpp"
#include "matrix_io/text.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdint>

namespace clgemm::matrix_io {
namespace {

bool is_ascii(unsigned char c) { return c < 0x80; }
bool is_of_numbers(char c) { return is_digit(c) || is_blank(c) || is_one_of(c, ".,;+-"); }

iconv_t open_converter(std::endian order) {
  iconv_t converter = iconv_open("UTF-8", order == std::endian::little ? "UTF-16LE" : "UTF-16BE");
  if (reinterpret_cast<std::intptr_t>(converter) == -1)
    throw FileError("this system's iconv cannot read UTF-16; save the file as UTF-8");
  return converter;
}

}  // namespace

bool is_narrow_text(std::string_view start) {
  take_prefix(start, byte_order_mark);
  const auto count = [&](auto test) {
    return static_cast<std::size_t>(std::ranges::count_if(start, test));
  };
  const bool has_row = std::ranges::adjacent_find(start, [](char last, char next) {
                         return (is_digit(last) || is_one_of(last, ",; \t")) && is_line_end(next);
                       }) != start.end();
  // A stray control character is an error in a text, and a short dump may have none.
  if (const std::size_t controls = count(is_control); controls > 0)
    return has_row && 16 * controls < start.size() && 4 * count(is_of_numbers) > start.size();
  return has_row || count(is_ascii) == start.size() || 2 * count(is_of_numbers) > start.size();
}

std::optional<std::endian> utf16_order(std::string_view start) {
  // Digits, blanks and line ends all have a zero byte.
  if (start.find('\0') == std::string_view::npos) return std::nullopt;
  for (const std::endian order : {std::endian::little, std::endian::big}) {
    const auto text = Utf16Decoder(order).decode(start);
    if (!text || !is_narrow_text(*text)) continue;
    const auto share = [&](auto test) { return 2 * std::ranges::count_if(*text, test); };
    // Without a mark, a dump of small whole numbers in f16 would pass for "<@BD".
    const bool is_plain = share(is_ascii) > std::ssize(*text) &&
                          text->find_first_of("\r\n,") != std::string::npos &&
                          std::ranges::any_of(*text, is_digit);
    if (is_plain || text->starts_with(byte_order_mark)) return order;
  }
  return std::nullopt;
}

Utf16Decoder::Utf16Decoder(std::endian order) : converter_(open_converter(order), iconv_close) {}

std::optional<std::string> Utf16Decoder::decode(std::string_view bytes) {
  pending_ += bytes;
  std::string text(pending_.size() / 2 * 3, '\0');
  char* from = pending_.data();
  char* to = text.data();
  std::size_t left = pending_.size();
  std::size_t room = text.size();
  const bool stopped = iconv(converter_.get(), &from, &left, &to, &room) == std::size_t(-1);
  if (stopped && errno == EILSEQ) return std::nullopt;
  pending_.erase(0, pending_.size() - left);
  text.resize(text.size() - room);
  return text;
}

}  // namespace clgemm::matrix_io
