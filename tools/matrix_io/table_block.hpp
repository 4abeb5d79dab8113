// A run of rows with one header. A table is one block, or several if its printer wrapped it.
#pragma once

#include "matrix_io/table_row.hpp"

#include <optional>
#include <string>
#include <vector>

namespace clgemm::matrix_io {

/// Where a block's part of the matrix lies in the store.
struct Patch {
  Index offset = 0;
  Index rows = 0;
  Index stride = 0;
  /// Which fields of a row belong to the matrix, and how many do.
  std::vector<bool> kept;
  Index cols = 0;
  DigitCounter digits;
};

class Block {
 public:
  /// `above` is the text since the previous block. A row's values must be the store's last.
  Block(const InputFile& file, const TableOptions& options, ValueStore& values,
        std::vector<Row> above, Row first);

  void add(Row row);
  /// Takes the first column for an index, unless the options say otherwise.
  void expect_index() { expects_index_ = true; }
  /// Tells that a row of totals follows.
  void expect_totals() { has_totals_ = true; }
  /// Decides on the header and the index, which may take every row to tell.
  Patch finish(std::vector<std::string>& notes);

  const Row& first() const { return first_; }
  const std::optional<Row>& header() const { return header_; }
  Index rows() const { return rows_; }
  /// Whether each row is a word and one number.
  bool holds_named_values() const { return leads_.words && !leads_.garbled && filled_ == 2; }
  /// Known once finished.
  std::optional<std::string> first_row_name() const;

 private:
  /// What all the rows' leads have in common.
  struct Leads {
    Index column = 0;
    bool words = true;
    bool quoted = true;
    /// Words or whole numbers.
    bool names = true;
    bool count = true;
    bool differ = false;
    /// The first of the rows whose word stands furthest to the right, and the first garbled one.
    std::optional<Row> word;
    std::optional<Row> garbled;
  };

  void find_header();
  void check_titles() const;
  bool first_row_heads(const Row& second) const;
  void start_with(Row first);
  void check_not_cut_off(const Row& row) const;
  void check_shape(const Row& row);
  void tally(const Row& row);
  void tally_lead(const Row& row);
  void settle_counting_row(std::vector<std::string>& notes);
  void check_lone_number() const;
  void settle_shape_line(std::vector<std::string>& notes) const;
  bool header_implies_index() const;
  Index find_first_column(std::vector<std::string>& notes) const;
  void check_words() const;
  void note_skipped(std::vector<std::string>& notes);
  std::vector<bool> kept_columns(std::vector<std::string>& notes) const;
  void settle_total_column(std::vector<bool>& kept, std::vector<std::string>& notes) const;

  const InputFile& file_;
  TableOptions options_;
  ValueStore& values_;
  std::vector<Row> titles_;
  std::optional<Row> header_;
  std::optional<Row> shape_line_;
  Row first_;
  bool expects_index_ = false;
  bool has_totals_ = false;
  Index first_column_ = 0;

  Index rows_ = 0;
  Leads leads_;
  Index filled_ = 0;
  bool widths_differ_ = false;
  bool fills_differ_ = false;
  /// Per column, whether any row has something in it.
  std::vector<bool> used_;
  Index entries_ = 0;
  Index later_integers_ = 0;
  Index dressed_ = 0;
  DigitCounter lead_digits_;
  DigitCounter tail_digits_;
};

}  // namespace clgemm::matrix_io
