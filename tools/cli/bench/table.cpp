#include "cli/bench/scores.hpp"
#include "cli/print.hpp"

#include <utility>

namespace clgemm::cli {

void Table::print_legend(std::FILE* stream, std::size_t peers) {
  print_at_once(stream, "");
  if (peers > 0)
    print_at_once(stream, "Under each peer is its time over ours: above 1, ours is faster.");
}

Table::Table(const Scores& scores, const std::vector<Shape>& shapes, std::FILE* stream)
    : scores_(scores), stream_(stream), excuses_(scores.peers.size()) {
  for (const Shape& shape : shapes) {
    name_width_ = std::max(name_width_, shape.name.size());
    size_width_ = std::max(size_width_, format_size(shape).size());
  }
  print_text(format_field("device", formatted("{} ({})", scores.device, scores.driver)));
  print_text(format_field("product", scores.product));
  print_text(format_field(
      "clgemm", formatted("{}, with {}", scores.version,
                          scores.tuning_file.empty() ? "no tuning file"
                                                     : "the tuning file " + scores.tuning_file)));
  std::vector<std::string> names;
  for (const auto& [name, detail] : scores.peers) {
    print_text(format_field(name, detail));
    names.push_back(name);
  }
  for (const auto& [name, cause] : scores.missing)
    print_text(format_field(name, "skipped: " + cause));
  print_legend(stream, names.size());
  print_line("shape", "m x n x k", "time", "GFLOP/s", names, "plan");
}

void Table::print_row(const Scores::Row& row) {
  const Scores::Result& ours = row.ours;
  std::vector<std::string> cells;
  cells.reserve(row.peers.size());
  for (const Scores::Result& peer : row.peers)
    cells.push_back(peer.speedup ? format_speedup(*peer.speedup) : peer.wrong ? "WRONG" : "-");
  const char* failure = ours.wrong ? "WRONG" : "skipped";
  print_line(row.shape.name, format_size(row.shape),
             ours.seconds ? format_seconds(*ours.seconds) : failure,
             ours.gflops ? formatted("{:.1f}", *ours.gflops) : "", cells,
             ours.remark + (ours.tuned ? " (tuned)" : ""));

  for (std::size_t i = 0; i < row.peers.size(); ++i) {
    const Scores::Result& peer = row.peers[i];
    if (peer.seconds || peer.wrong || peer.remark.empty()) continue;
    if (std::exchange(excuses_[i], peer.remark) != peer.remark)
      print_text(formatted("  {} skipped: {}", scores_.peers[i].name, peer.remark));
  }
}

void Table::print_summary() const {
  print_text("");
  print_text(format_field("clgemm", scores_.tuning()));
  for (std::size_t i = 0; i < scores_.peers.size(); ++i) {
    const auto summary = scores_.summary(i);
    print_text(format_field(
        scores_.peers[i].name,
        summary ? formatted("geometric mean {:.3f} over {} of {} shapes; worst {:.3f}, on {}",
                            summary->geometric_mean, summary->shapes, scores_.rows.size(),
                            summary->worst, summary->worst_shape)
                : "no shape to compare"));
  }
}

void Table::print_line(std::string_view name, std::string_view size, std::string_view time,
                       std::string_view rate, const std::vector<std::string>& cells,
                       std::string_view rest) const {
  std::string line =
      formatted("{:<{}} {:<{}} {:>9} {:>9}", name, name_width_, size, size_width_, time, rate);
  for (const std::string& cell : cells) line += formatted(" {:>8}", cell);
  print_text(formatted("{}  {}", line, rest));
}

void Table::print_text(const std::string& text) const { print_at_once(stream_, text); }

}  // namespace clgemm::cli
