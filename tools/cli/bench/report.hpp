// The JSON report is the record, and tables and plots are made from it. As it may come from a file,
// all of this throws if it is damaged.
#pragma once

#include "cli/report.hpp"

namespace clgemm::cli::bench {

/// Or undecided: neither is timed.
bool is_wrong(const Json& result);
bool is_undecided(const Json& result);
/// A time, a rate or a speed-up, if the result has it.
std::optional<double> figure(const Json& result, const char* key);
/// Ours is number 0. In a case that was skipped, ours says why, and the others are empty.
const Json& result_of(const Json& one, std::size_t number);

/// The peers that are not missing. The first has result number 1.
std::vector<Json> peers_present(const Json& report);
/// The number of `shapes` on which both sides were right, and their `geometric_mean` and `worst`.
/// The same is in `kinds` for those named KIND-NUMBER, each with its `kind`, and in `without_odd`.
Json summary_of(const Json& cases, std::size_t number);
/// The same against each shape's fastest library. With the report's `empty_launch_seconds` it has
/// two more parts: `long` for shapes that take that peer over 0.5 ms, and `short` for the others,
/// where the launch is added to the peer's time.
Json summary_of_fastest(const Json& report);
/// The parts of a summary that say more than the whole, each with a `label`.
std::vector<Json> parts_of_summary(const Json& summary);
/// "untuned", or on how many shapes a plan from the tuning file ran.
std::string format_tuning(const Json& cases);
/// "64x64x32 NT", and " x12" for a batch.
std::string format_size(const Json& shape);
/// Three significant digits at most, and two decimals.
std::string format_speedup(double speedup);
/// A plan or a library, as a result names it.
std::string what_ran(const Json& result);

/// A line for each result of one case, with the rate that has this key.
void print_results(const Json& results, const char* rate = "gflops", const char* unit = "GFLOP/s");

/// A line for each case as it comes in, with a column for each peer between a left and a right
/// part.
class Table {
 public:
  /// Without a stream it prints nothing.
  Table(const Json& report, std::FILE* stream);

  void print_line(const std::string& line) const;
  /// The peers, and the names of the columns.
  void print_heading(const std::string& left, std::string_view right) const;
  /// `skipped` stands for a peer that was.
  void print_row(std::string left, const Json& one, const char* skipped,
                 std::string_view right) const;
  /// Why peers were skipped, unless that was said last time.
  void print_excuses(const Json& one);

 protected:
  const std::vector<Json> peers_;
  const Json& report_;

 private:
  std::FILE* stream_;
  std::vector<std::string> excuses_;
};

/// A self-contained SVG document, with a panel for each peer.
std::string plot(const Json& report);

}  // namespace clgemm::cli::bench
