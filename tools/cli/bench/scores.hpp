// How ours fared against each peer over many shapes, and the ways to show that.
#pragma once

#include "cli/product_list.hpp"

#include <cstdio>

namespace clgemm::cli {

struct Shape {
  std::string name;
  Index m = 0, n = 0, k = 0;
  bool transpose_a = false, transpose_b = false;
  Index batch = 1;
};

struct Scores {
  struct Peer {
    std::string name;
    std::string detail;  ///< Its version and threads, or why it is missing.
  };
  /// One contender on one shape. It was timed, or was wrong, or has an excuse.
  struct Result {
    std::optional<double> seconds, gflops, speedup;
    bool wrong = false, tuned = false;
    std::string remark;  ///< What ran, or the excuse.
  };
  struct Row {
    Shape shape;
    Result ours;
    std::vector<Result> peers;
  };
  /// Over the shapes on which both sides were right.
  struct Summary {
    int shapes = 0;
    double geometric_mean = 0;
    double worst = 0;
    std::string worst_shape;
  };

  std::string device, driver;
  std::string product;  ///< What all shapes have in common: "f32 with tf32 math".
  std::string version;
  std::string tuning_file;  ///< Empty if there was none.
  std::vector<Peer> peers, missing;
  std::vector<Row> rows;

  std::optional<Summary> summary(std::size_t peer) const;
  /// "untuned", or on how many shapes a plan from the tuning file ran.
  std::string tuning() const;
};

/// "64x64x32 NT", and " x12" for a batch.
std::string format_size(const Shape& shape);
/// Three significant digits at most, and two decimals.
std::string format_speedup(double speedup);

/// Prints a table piece by piece, as the rows come in.
class Table {
 public:
  /// A blank line, and what the peers' columns mean if there are any.
  static void print_legend(std::FILE* stream, std::size_t peers);

  /// Prints the heading. `shapes` are those of all rows to come.
  Table(const Scores& scores, const std::vector<Shape>& shapes, std::FILE* stream);

  void print_row(const Scores::Row& row);
  void print_summary() const;

 private:
  void print_line(std::string_view name, std::string_view size, std::string_view time,
                  std::string_view rate, const std::vector<std::string>& cells,
                  std::string_view rest) const;
  void print_text(const std::string& text) const;

  const Scores& scores_;
  std::FILE* stream_;
  std::size_t name_width_ = 14, size_width_ = 12;
  std::vector<std::string> excuses_;  ///< Each peer's latest, which is not repeated.
};

/// A self-contained SVG document, with a panel for each peer.
std::string plot(const Scores& scores);

}  // namespace clgemm::cli
