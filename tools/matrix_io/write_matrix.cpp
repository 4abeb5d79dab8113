// A name's ending chooses the writer.
#include "matrix_io/formats.hpp"

namespace clgemm::matrix_io {
namespace {

struct Ending {
  std::string_view text;
  FileFormat format;
  char separator = 0;
};

constexpr Ending endings[] = {{".npy", FileFormat::npy},        {".mtx", FileFormat::market},
                              {".bin", FileFormat::raw},        {".raw", FileFormat::raw},
                              {".csv", FileFormat::table, ','}, {".tsv", FileFormat::table, '\t'},
                              {".txt", FileFormat::table, ' '}};

const Ending* ending_of(const std::filesystem::path& path) {
  for (const Ending& ending : endings)
    if (lower_case(path.string()).ends_with(ending.text)) return &ending;
  return nullptr;
}

const Ending& writable_ending(const std::filesystem::path& path, Index batch) {
  const Ending* ending = ending_of(path);
  if (!ending)
    refuse_output(path, "the name must end in .npy, .mtx, .csv, .tsv, .txt, .bin or .raw");
  if (batch != 1 && ending->format != FileFormat::npy && ending->format != FileFormat::raw)
    refuse_output(
        path, formatted("{} holds one matrix, not a batch of {}; use .npy", ending->text, batch));
  return *ending;
}

}  // namespace

std::optional<FileFormat> format_by_ending(const std::filesystem::path& path) {
  const Ending* ending = ending_of(path);
  return ending ? std::optional(ending->format) : std::nullopt;
}

FileFormat check_writable(const std::filesystem::path& path, Index batch) {
  const FileFormat format = writable_ending(path, batch).format;
  check_output(path);
  return format;
}

void write_matrix(const std::filesystem::path& path, const HostView& matrix, const Axes& axes) {
  const Ending ending = writable_ending(path, matrix.layout.batch);
  write_output(path, [&](AtomicFile& file) {
    switch (ending.format) {
      case FileFormat::npy: return write_npy(file, matrix, axes);
      case FileFormat::market: return write_market(file, matrix);
      case FileFormat::table: return table::write(file, matrix, ending.separator);
      case FileFormat::raw:
        return write_raw(file, matrix, matrix.type, lies_by_columns(matrix.layout));
    }
  });
}

}  // namespace clgemm::matrix_io
