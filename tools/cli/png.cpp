#include "cli/png.hpp"

#include "core/arithmetic.hpp"
#include "diagnosis/chart.hpp"
#include "matrix_io/output_file.hpp"
#include "matrix_io/text.hpp"

#include <algorithm>

namespace clgemm::cli {
namespace {

using diagnosis::Census;
using diagnosis::Chart;

constexpr Index most_cells = 512;
constexpr Index most_pixels = 1024, least_pixels = 32;

enum Colour : char { right, unknown, divider, few_wrong, all_wrong = few_wrong + 4 };

/// They differ in lightness, so that nothing depends on telling hues apart.
constexpr std::array<std::uint32_t, all_wrong + 1> palette{0xeef5fb, 0xbfbfbf, 0x3a9ad9, 0xe66101,
                                                           0xc24a02, 0x9c3403, 0x732004, 0x400d02};

char colour_of(const Census& cell) {
  if (cell.known == 0) return unknown;
  if (cell.wrong == 0) return right;
  return static_cast<char>(few_wrong + (all_wrong - few_wrong) * cell.wrong / cell.known);
}

/// Rows of indices into the palette.
using Image = std::vector<std::string>;

Image draw(const Chart& chart) {
  const Index zoom = std::min(most_pixels / std::max(chart.height, chart.width), least_pixels);
  const Index down = std::max(zoom, ceil_div(least_pixels, chart.height));
  const Index across = std::max(zoom, ceil_div(least_pixels, chart.width));
  const bool divided = chart.cell_entries == 1 && chart.lines_per_entry * down >= 8;
  Image image;
  for (Index y = 0; y < chart.height; ++y) {
    std::string row;
    for (Index x = 0; x < chart.width; ++x) row.append(across, colour_of(chart.at(y, x)));
    if (divided && y > 0 && chart.row_of(y) == 0) image.emplace_back(row.size(), divider);
    image.insert(image.end(), down, row);
  }
  return image;
}

diagnosis::ErrorMap all_right(const Layout& result) {
  const auto [batch, rows, cols] = result.empty()
                                       ? std::array<Index, 3>{1, 1, 1}
                                       : std::array{result.batch, result.rows, result.cols};
  diagnosis::ErrorMap map(batch, rows, cols);
  for (Index entry = 0; entry < batch; ++entry)
    for (Index row = 0; row < rows; ++row)
      for (Index col = 0; col < cols; ++col) map.set({entry, row, col}, diagnosis::Mark::right);
  return map;
}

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

std::string encode(const Image& image) {
  constexpr char bits = 8, indexed = 3, plain = 0;
  std::string colours, pixels;
  for (const std::uint32_t colour : palette) colours += big_endian(colour, 3);
  for (const std::string& row : image) pixels += plain + row;
  const std::string header = big_endian(image[0].size()) + big_endian(image.size()) +
                             std::string{bits, indexed, plain, plain, plain};
  return "\x89PNG\r\n\x1a\n" + chunk("IHDR", header) + chunk("PLTE", colours) +
         chunk("IDAT", stored(pixels)) + chunk("IEND", "");
}

}  // namespace

void check_map_path(const std::filesystem::path& path) {
  if (!matrix_io::lower_case(path.string()).ends_with(".png"))
    matrix_io::refuse_output(path, "the map is a PNG image, so the name must end in .png");
  matrix_io::check_output(path);
}

void write_map(const std::filesystem::path& path, const diagnosis::ErrorMap& map,
               const Layout& result) {
  const Chart chart = map.size() > 0 ? chart_of(map, most_cells, most_cells)
                                     : chart_of(all_right(result), most_cells, most_cells);
  matrix_io::write_output(path, [&](AtomicFile& file) { file.write(encode(draw(chart))); });
}

}  // namespace clgemm::cli
