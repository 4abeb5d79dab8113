#pragma once

#include "support/catch.hpp"

#include <cstdint>
#include <utility>

namespace clgemm::test {

/// Reads the PNGs that check writes: indexed colours, stored blocks and no filters.
class Png {
 public:
  explicit Png(std::string_view file) {
    REQUIRE(take(file, 8) == "\x89PNG\r\n\x1a\n");
    const std::string_view header = chunk(file, "IHDR");
    width = number(header.substr(0, 4));
    height = number(header.substr(4, 4));
    REQUIRE(header.substr(8) == std::string_view("\x08\x03\0\0\0", 5));
    palette_ = chunk(file, "PLTE");
    inflate(chunk(file, "IDAT"));
    REQUIRE(chunk(file, "IEND").empty());
    REQUIRE(file.empty());
    REQUIRE(lines_.size() == height * (width + 1));
    for (std::size_t y = 0; y < height; ++y) REQUIRE(lines_[y * (width + 1)] == 0);
  }

  std::size_t colour(std::size_t y, std::size_t x) const {
    return number(palette_.substr(3 * number(lines_.substr(y * (width + 1) + 1 + x, 1)), 3));
  }

  std::size_t width, height;

 private:
  static std::string_view take(std::string_view& bytes, std::size_t count) {
    REQUIRE(count <= bytes.size());
    return std::exchange(bytes, bytes.substr(count)).substr(0, count);
  }

  static std::size_t number(std::string_view big_endian) {
    std::size_t value = 0;
    for (const unsigned char byte : big_endian) value = value * 256 + byte;
    return value;
  }

  static std::string_view chunk(std::string_view& file, std::string_view kind) {
    const std::size_t length = number(take(file, 4));
    const std::string_view body = take(file, 4 + length);
    REQUIRE(body.substr(0, 4) == kind);
    std::uint32_t crc = 0xffffffff;
    for (std::size_t bit = 0; bit < 8 * body.size(); ++bit)
      crc = ((crc ^ (body[bit / 8] >> bit % 8)) & 1) != 0 ? crc >> 1 ^ 0xedb88320 : crc >> 1;
    REQUIRE(number(take(file, 4)) == ~crc);
    return body.substr(4);
  }

  void inflate(std::string_view stream) {
    REQUIRE(take(stream, 2) == "\x78\x01");
    for (std::size_t last = 0; last != 1;) {
      last = number(take(stream, 1));
      REQUIRE(last <= 1);
      const std::string_view sizes = take(stream, 4);
      const std::size_t length = number(std::string{sizes[1], sizes[0]});
      REQUIRE(length + number(std::string{sizes[3], sizes[2]}) == 0xffff);
      lines_ += take(stream, length);
    }
    std::size_t sum = 1, sum_of_sums = 0;
    for (const unsigned char byte : lines_) sum_of_sums += sum += byte;
    REQUIRE(number(stream) == sum_of_sums % 65521 * 65536 + sum % 65521);
  }

  std::string palette_, lines_;
};

}  // namespace clgemm::test
