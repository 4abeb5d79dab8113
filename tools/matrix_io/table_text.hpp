// The lines around a table's numbers: which are titles, which a header, and which damaged data.
#pragma once

#include "matrix_io/table_row.hpp"

#include <span>
#include <string>

namespace clgemm::matrix_io {

/// Whether `text` has a name for each column of `data`, or for each but the first.
bool names_all_columns(const Row& text, const Row& data);
bool names_all_but_first(const Row& text, const Row& data);

/// Whether `text`, which is no row of numbers, is a damaged one rather than a title or a footer.
bool resembles_data(const Row& text, const Row& data);

/// Whether a row is numbers after a name such as "Total".
bool holds_totals(const Row& row);

/// Why a row is not one of numbers.
std::string fault_of(const Row& row);

/// A note such as "skipped the title on line 1: 'Results'".
std::string skipped(std::string_view what, std::span<const Row> rows);

/// "1 line" or "3 lines".
std::string counted(Index count, std::string_view noun);

}  // namespace clgemm::matrix_io
