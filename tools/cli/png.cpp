#include "cli/png.hpp"

namespace clgemm::cli {
namespace {

std::string big_endian(std::size_t value, int bytes = 4) {
  std::string text;
  while (bytes-- > 0) text += static_cast<char>(value >> 8 * bytes);
  return text;
}

std::uint32_t crc32(std::string_view bytes) {
  std::uint32_t crc = ~0U;
  for (const unsigned char byte : bytes) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1) * 0xedb88320;
  }
  return ~crc;
}

std::uint32_t adler32(std::string_view bytes) {
  constexpr std::uint32_t prime = 65521;
  std::uint32_t low = 1, high = 0;
  for (const unsigned char byte : bytes) {
    low = (low + byte) % prime;
    high = (high + low) % prime;
  }
  return high << 16 | low;
}

/// A zlib stream whose blocks are stored, not compressed.
std::string stored(std::string_view bytes) {
  constexpr std::size_t most = 0xffff;
  std::string stream = "\x78\x01";
  for (std::size_t at = 0; at < bytes.size(); at += most) {
    const std::string_view block = bytes.substr(at, most);
    stream += static_cast<char>(at + most >= bytes.size());
    for (const std::size_t length : {block.size(), ~block.size()})
      stream += {static_cast<char>(length), static_cast<char>(length >> 8)};
    stream += block;
  }
  return stream + big_endian(adler32(bytes));
}

std::string chunk(const char* kind, const std::string& data) {
  const std::string body = kind + data;
  return big_endian(data.size()) + body + big_endian(crc32(body));
}

}  // namespace

std::string encode_png(const Image& image, std::span<const std::uint32_t> palette) {
  constexpr char bits = 8, indexed = 3, plain = 0;
  std::string colours, pixels;
  for (const std::uint32_t colour : palette) colours += big_endian(colour, 3);
  for (const std::string& row : image) pixels += plain + row;
  const std::string header = big_endian(image[0].size()) + big_endian(image.size()) +
                             std::string{bits, indexed, plain, plain, plain};
  return "\x89PNG\r\n\x1a\n" + chunk("IHDR", header) + chunk("PLTE", colours) +
         chunk("IDAT", stored(pixels)) + chunk("IEND", "");
}

}  // namespace clgemm::cli
