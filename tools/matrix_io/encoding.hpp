// Telling text from other bytes, and turning UTF-16 into UTF-8.
#pragma once

#include <iconv.h>

#include <bit>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

namespace clgemm::matrix_io {

/// Whether a file that starts so is text in ASCII, UTF-8 or an 8-bit code page.
bool is_narrow_text(std::string_view start);

/// The byte order, if a file that starts so is text in UTF-16, with or without a byte-order mark.
std::optional<std::endian> utf16_order(std::string_view start);

class Utf16Decoder {
 public:
  explicit Utf16Decoder(std::endian order);

  /// The UTF-8 of a file's next bytes, or nothing if they are not UTF-16.
  std::optional<std::string> decode(std::string_view bytes);
  bool is_within_character() const { return !pending_.empty(); }

 private:
  std::unique_ptr<std::remove_pointer_t<iconv_t>, int (*)(iconv_t)> converter_;
  std::string pending_;
};

}  // namespace clgemm::matrix_io
