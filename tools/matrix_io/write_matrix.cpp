#include "core/text.hpp"
#include "matrix_io/formats.hpp"
#include "matrix_io/matrix_io.hpp"
#include "matrix_io/output_file.hpp"
#include "matrix_io/text.hpp"

namespace clgemm::matrix_io {
namespace {

namespace fs = std::filesystem;

struct Writer {
  std::string_view ending;
  Format format;
  bool holds_batches;
  void (*write)(AtomicFile& file, const HostView& matrix, const Axes& axes);
};

template <auto write>
void without_axes(AtomicFile& file, const HostView& matrix, const Axes&) {
  write(file, matrix);
}

template <char separator>
void write_separated(AtomicFile& file, const HostView& matrix, const Axes&) {
  write_table(file, matrix, separator);
}

constexpr Writer writers[] = {
    {".npy", Format::npy, true, write_npy},
    {".mtx", Format::market, false, without_axes<write_market>},
    {".csv", Format::table, false, write_separated<','>},
    {".tsv", Format::table, false, write_separated<'\t'>},
    {".txt", Format::table, false, write_separated<' '>},
    {".bin", Format::raw, true, without_axes<write_raw>},
    {".raw", Format::raw, true, without_axes<write_raw>},
};

const Writer& writer_for(const fs::path& path, Index batch) {
  for (const Writer& writer : writers) {
    if (!lower_case(path.string()).ends_with(writer.ending)) continue;
    if (batch != 1 && !writer.holds_batches)
      refuse_output(path, formatted("{} holds one matrix, not a batch of {}; use .npy",
                                    writer.ending, batch));
    return writer;
  }
  refuse_output(path, "the name must end in .npy, .mtx, .csv, .tsv, .txt, .bin or .raw");
}

}  // namespace

std::optional<Format> format_by_ending(const fs::path& path) {
  for (const Writer& writer : writers)
    if (lower_case(path.string()).ends_with(writer.ending)) return writer.format;
  return std::nullopt;
}

Format check_writable(const fs::path& path, Index batch) {
  const Format format = writer_for(path, batch).format;
  check_output(path);
  return format;
}

void write_matrix(const fs::path& path, const HostView& matrix, const Axes& axes) {
  const Writer& writer = writer_for(path, matrix.layout.batch);
  write_output(path, [&](AtomicFile& file) { writer.write(file, matrix, axes); });
}

}  // namespace clgemm::matrix_io
