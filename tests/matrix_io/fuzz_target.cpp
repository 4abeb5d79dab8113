#include "fuzz_target.hpp"

#include "matrix_io/input_file.hpp"
#include "matrix_io/matrix_io.hpp"

#include <cstdint>
#include <functional>
#include <random>
#include <stdexcept>

namespace clgemm::test {
namespace {

using namespace matrix_io;

ReadOptions options_for(std::string_view bytes) {
  std::minstd_rand random(std::hash<std::string_view>()(bytes));
  const auto below = [&](Index limit) { return static_cast<Index>(random() % limit); };
  const auto perhaps = [&](auto value) {
    return below(2) == 0 ? std::optional(value) : std::nullopt;
  };
  const Type type = plain_types[below(std::ssize(all_types))];
  const Index elements = std::ssize(bytes) / size_of(type);
  const Index rows = 1 + below(3);
  return {.format = perhaps(FileFormat(below(4))),
          .table = {perhaps(",;\t |:"[below(6)]), perhaps(".,"[below(2)]), perhaps(below(2) == 0),
                    perhaps(below(2) == 0), perhaps(below(3))},
          .raw = {{type, Layout::dense(rows, elements / rows, Order(below(2)))}}};
}

bool gives_matrix(std::string_view bytes, const ReadOptions& options) try {
  const MatrixFile file =
      MatrixSource(InputFile("input", bytes), options.format).read(options.table, options.raw);
  const HostMatrix& matrix = file.matrix;
  if (std::ssize(matrix.bytes) < matrix.layout.end() * size_of(matrix.type))
    throw std::logic_error("the matrix's layout reaches beyond its memory");
  if (!(file.digits.relative >= 0 && file.digits.absolute >= 0))
    throw std::logic_error("the digits give no bound");
  return true;
} catch (const FileError& error) {
  if (!std::string_view(error.what()).starts_with("input"))
    throw std::logic_error("the message does not name the file");
  return false;
}

}  // namespace

bool is_readable(std::string_view bytes) {
  gives_matrix(bytes, options_for(bytes));
  return gives_matrix(bytes, {});
}

}  // namespace clgemm::test

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  clgemm::test::is_readable({reinterpret_cast<const char*>(data), size});
  return 0;
}
