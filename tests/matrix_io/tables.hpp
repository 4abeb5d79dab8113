// Tables that a test spells out, and what they must give.
#pragma once

#include "helpers.hpp"
#include "matrix_io/input_file.hpp"
#include "support/catch.hpp"

#include <algorithm>
#include <initializer_list>

namespace clgemm::test {

using matrix_io::MatrixFile;
using matrix_io::TableOptions;
using Texts = std::initializer_list<std::string_view>;

inline MatrixFile table_in(std::string_view text, const TableOptions& options = {}) {
  return matrix_io::MatrixSource(matrix_io::InputFile("t", text), {}).read(options);
}

inline void check_reads(Texts texts, Index rows, const Values& values,
                        const TableOptions& options = {}) {
  for (const std::string_view text : texts) {
    INFO(text);
    HostMatrix matrix;
    CHECK(file_error_of([&] { matrix = table_in(text, options).matrix; }) == "no error");
    INFO(Catch::Detail::stringify(values_of(matrix.view())));
    CHECK(matrix.layout.rows == rows);
    CHECK(std::ranges::equal(values_of(matrix.view()), values, identical));
  }
}

inline void check_refuses(Texts texts, Texts parts) {
  for (const std::string_view text : texts) {
    INFO(text);
    const std::string message = file_error_of([&] { table_in(text); });
    for (const std::string_view part : parts) CHECK_CONTAINS(message, std::string(part));
  }
}

inline std::string notes_on(std::string_view text) {
  std::string all;
  for (const std::string& note : table_in(text).notes) all += note + '\n';
  return all;
}

inline void check_sample(Texts texts) { check_reads(texts, 2, {1.5, -2, 3.25, 4, 0.5, 6}); }

}  // namespace clgemm::test
