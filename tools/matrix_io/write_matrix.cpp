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
  bool holds_batches;
  void (*write)(AtomicFile& file, const HostView& matrix);
};

constexpr Writer writers[] = {{".npy", true, write_npy}, {".mtx", false, write_market}};

const Writer& writer_for(const fs::path& path, Index batch) {
  for (const Writer& writer : writers) {
    if (!lower_case(path.string()).ends_with(writer.ending)) continue;
    if (batch != 1 && !writer.holds_batches)
      refuse_output(path, formatted("{} holds one matrix, not a batch of {}; use .npy",
                                    writer.ending, batch));
    return writer;
  }
  refuse_output(path, "the name must end in .npy or .mtx");
}

}  // namespace

void check_writable(const fs::path& path, Index batch) {
  writer_for(path, batch);
  check_output(path);
}

void write_matrix(const fs::path& path, const HostView& matrix) {
  const Writer& writer = writer_for(path, matrix.layout.batch);
  write_output(path, [&](AtomicFile& file) { writer.write(file, matrix); });
}

}  // namespace clgemm::matrix_io
