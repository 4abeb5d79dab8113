#include "cli/map_image.hpp"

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
constexpr Index most_pixels = 1024, least_pixels = 32, halo_pixels = 12;

enum Colour : char { right, unknown, divider, halo, few_wrong, all_wrong = few_wrong + 4 };

/// They differ in lightness, so that nothing depends on telling hues apart.
constexpr std::array<std::uint32_t, all_wrong + 1> palette{
    0xeef5fb, 0xbfbfbf, 0x3a9ad9, 0xfdc98f, 0xe66101, 0xc24a02, 0x9c3403, 0x732004, 0x400d02};

char colour_of(const Census& cell) {
  if (cell.known == 0) return unknown;
  if (cell.wrong == 0) return right;
  return static_cast<char>(few_wrong + (all_wrong - few_wrong) * cell.wrong / cell.known);
}

/// A colour for each cell. Where wrong cells are rare, each gets a halo of `reach` cells.
Image shade(const Chart& chart, Index reach) {
  Image cells(chart.height);
  for (Index y = 0; y < chart.height; ++y)
    for (Index x = 0; x < chart.width; ++x) cells[y] += colour_of(chart.at(y, x));
  const auto is_wrong = [](const Census& cell) { return cell.wrong > 0; };
  if (1000 * std::ranges::count_if(chart.cells, is_wrong) > std::ssize(chart.cells)) return cells;

  const auto around = [&](Index at, Index extent) {
    return std::pair(std::max<Index>(at - reach, 0), std::min(at + reach + 1, extent));
  };
  for (Index i = 0; i < std::ssize(chart.cells); ++i) {
    if (!is_wrong(chart.cells[i])) continue;
    const auto [top, bottom] = around(i / chart.width, chart.height);
    const auto [left, end] = around(i % chart.width, chart.width);
    for (Index y = top; y < bottom; ++y)
      std::replace(cells[y].begin() + left, cells[y].begin() + end, char{right}, char{halo});
  }
  return cells;
}

Image draw(const Chart& chart) {
  const Index zoom = std::min(most_pixels / std::max(chart.height, chart.width), least_pixels);
  const Index down = std::max(zoom, ceil_div(least_pixels, chart.height));
  const Index across = std::max(zoom, ceil_div(least_pixels, chart.width));
  const bool divided = chart.cell_entries == 1 && chart.lines_per_entry * down >= 8;
  const Image cells = shade(chart, halo_pixels / (zoom + 1));
  Image image;
  for (Index y = 0; y < chart.height; ++y) {
    std::string row;
    for (const char colour : cells[y]) row.append(across, colour);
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
  matrix_io::write_output(path,
                          [&](AtomicFile& file) { file.write(encode_png(draw(chart), palette)); });
}

}  // namespace clgemm::cli
