// A row for each shape and a panel for each peer, with bars that start at 1 on a logarithmic axis.
#include "cli/bench/report.hpp"
#include "cli/flags.hpp"
#include "matrix_io/text.hpp"

#include <cmath>

namespace clgemm::cli::bench {
namespace {

// In pixels.
constexpr double margin = 20;
constexpr double line_height = 19;
constexpr double letter_width = 7.2;  ///< A generous mean, since the reader's font is unknown.
constexpr double rate_width = 64;
constexpr double value_width = 62;
constexpr double axis_width = 190;
constexpr double panel_width = value_width + axis_width + 48;

/// It brings its own background, so it can be read on a page of either scheme.
constexpr std::string_view style = R"(<style>
text{font:12px -apple-system,'Segoe UI',Helvetica,Arial,sans-serif;fill:#1f2328}
.title{font-size:16px;font-weight:600}.strong{font-weight:600}.quiet{fill:#59636e}
.page{fill:#fff;stroke:#d1d9e0}.band{fill:#f3f5f7}.grid{stroke:#d1d9e0}.level{stroke:#1f2328}
.faster{fill:#2f74c0}.slower{fill:#d9730d}
@media (prefers-color-scheme:dark){
text{fill:#e6edf3}.quiet{fill:#9198a1}
.page{fill:#0d1117;stroke:#3d444d}.band{fill:#171d26}.grid{stroke:#3d444d}.level{stroke:#e6edf3}
.faster{fill:#58a6ff}.slower{fill:#f0883e}}
</style>
)";

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char c : printable(text))
    safe += matrix_io::is_one_of(c, "&<>") ? formatted("&#{};", int{c}) : std::string(1, c);
  return safe;
}

double width_of(std::string_view text) { return letter_width * static_cast<double>(text.size()); }

/// A library's detail starts with its name as its makers write it.
std::string title_of(const Json& peer) {
  const std::string name = text(peer["name"]), detail = text(peer["detail"]);
  const std::string word = detail.substr(0, detail.find_first_of(" ,"));
  return lower_case(word) == name ? word : name;
}

std::string note_on(const Json& peer) {
  return format_members(peer["name"] == title_of(peer) ? "{name}: {detail}" : "{detail}", peer);
}

/// `y` is always the middle of what is drawn.
struct Canvas {
  void text(double x, double y, std::string_view words, std::string_view look = "",
            std::string_view anchor = "start") {
    body += formatted("<text x='{:.1f}' y='{:.1f}' class='{}' text-anchor='{}'>{}</text>\n", x,
                      y + 4, look, anchor, escaped(words));
  }
  void box(double from, double to, double y, double height, std::string_view look) {
    body += formatted("<rect x='{:.1f}' y='{:.1f}' width='{:.1f}' height='{:.1f}' class='{}'/>\n",
                      std::min(from, to), y - height / 2, std::abs(to - from), height, look);
  }
  void rule(double x, double top, double bottom, std::string_view look) {
    body += formatted("<path d='M{:.1f} {:.1f}V{:.1f}' class='{}'/>\n", x, top, bottom, look);
  }

  std::string body;
};

/// From 2^low to 2^high, with a tick at every `step` powers. It always spans 1/2 to 2.
struct Axis {
  Axis(double left_edge, const Json& cases, std::size_t peer) : left(left_edge) {
    for (const Json& one : cases) {
      const double power = std::log2(figure(result_of(one, peer + 1), "speedup").value_or(1));
      low = std::min(low, static_cast<int>(std::floor(power)));
      high = std::max(high, static_cast<int>(std::ceil(power)));
    }
    step = (high - low + 5) / 6;
  }

  double at(double speedup) const {
    return left + axis_width * (std::log2(speedup) - low) / (high - low);
  }

  double left;
  int low = -1, high = 1, step = 1;
};

/// Line 0 holds the headings. The shapes follow, then the means of parts and of all, and the ticks.
class Plot {
 public:
  explicit Plot(const Json& report) : report_(report) {
    double names = width_of("Shape"), sizes = width_of("geom. mean, worst");
    for (const Json& one : cases_) {
      names = std::max(names, width_of(text(one["shape"]["name"])));
      sizes = std::max(sizes, width_of(format_size(one["shape"])));
    }
    for (std::size_t peer = 0; peer < peers_.size(); ++peer) {
      const Json summary = summary_of(cases_, peer + 1);
      if (summary["shapes"] > 0) compared_.push_back(peer);
      for (const Json& part : parts_of_summary(summary)) {
        if (!has(parts_, text(part["label"]))) parts_.push_back(text(part["label"]));
        names = std::max(names, width_of(text(part["label"])));
      }
    }
    mean_line_ = cases_.size() + parts_.size() + 1;
    sizes_left_ = margin + names + 8;
    panels_left_ = sizes_left_ + sizes + rate_width;
  }

  std::string draw() {
    const std::string title = format_members("clgemm in {description} on {device/name}", report_);
    std::vector<std::string> notes{format_members(
        "clgemm {version}, " + format_tuning(cases_) + "; {device/platform} {device/driver}",
        report_)};
    if (report_.contains("seed"))
      notes.push_back(format_members("Shapes drawn with --seed {seed}", report_));
    for (const std::size_t peer : compared_) notes.push_back(note_on(peers_[peer]));
    constexpr std::string_view legend =
        "The peer's time over clgemm's, on a logarithmic axis: above 1, clgemm is faster";
    double right = std::max({left_of_panel(compared_.size()), margin + 1.3 * width_of(title),
                             margin + width_of(legend)});
    for (const std::string& note : notes) right = std::max(right, margin + width_of(note));

    canvas_.text(margin, margin + 6, title, "title");
    canvas_.text(margin, margin + 28, legend, "quiet");
    for (std::size_t line = 1; line <= mean_line_; line += 2)
      canvas_.box(margin - 8, right, y(line), line_height, "band");
    draw_shapes();
    for (std::size_t i = 0; i < compared_.size(); ++i) draw_panel(compared_[i], left_of_panel(i));
    std::size_t line = mean_line_ + 1;
    for (const std::string& note : notes) canvas_.text(margin, y(++line) + 4, note, "quiet");

    const double width = std::ceil(right + margin - 8), height = y(line) + margin + 4;
    return formatted(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{0:.0f}' height='{1:.0f}' "
        "viewBox='-0.5 -0.5 {0:.0f} {1:.0f}' role='img'>\n<title>{2}</title>\n{3}"
        "<rect width='{4:.0f}' height='{5:.0f}' rx='6' class='page'/>\n{6}</svg>\n",
        width, height, escaped(title), style, width - 1, height - 1, canvas_.body);
  }

 private:
  static double y(std::size_t line) {
    return margin + 58 + line_height * static_cast<double>(line);
  }
  double left_of_panel(std::size_t panel) const {
    return panels_left_ + panel_width * static_cast<double>(panel);
  }

  void draw_shapes() {
    double best = 0;
    for (const Json& one : cases_)
      best = std::max(best, figure(result_of(one, 0), "gflops").value_or(0));
    const bool tera = best > 1e4;
    const char* unit = tera ? "TFLOP/s" : "GFLOP/s";
    canvas_.text(margin, y(0), "Shape", "strong");
    canvas_.text(sizes_left_, y(0), "m x n x k", "strong");
    canvas_.text(panels_left_, y(0), best > 0 ? unit : "Time", "strong", "end");
    std::size_t line = 1;
    for (const Json& one : cases_) {
      const Json& ours = result_of(one, 0);
      std::string rate = is_wrong(ours) ? "wrong" : "skipped";
      if (const auto seconds = figure(ours, "seconds")) rate = format_seconds(*seconds);
      if (const auto gflops = figure(ours, "gflops"))
        rate = formatted("{:.1f}", *gflops / (tera ? 1e3 : 1));
      canvas_.text(margin, y(line), text(one["shape"]["name"]));
      canvas_.text(sizes_left_, y(line), format_size(one["shape"]), "quiet");
      canvas_.text(panels_left_, y(line++), rate, "quiet", "end");
    }
    for (const std::string& part : parts_) canvas_.text(margin, y(line++), part, "strong");
    canvas_.text(margin, y(mean_line_), "all", "strong");
    for (line = cases_.size() + 1; line <= mean_line_; ++line)
      canvas_.text(sizes_left_, y(line), "geom. mean, worst", "quiet");
  }

  void draw_panel(std::size_t peer, double left) {
    const Axis axis(left + value_width + 10, cases_, peer);
    const double top = y(1) - line_height / 2, bottom = y(mean_line_) + line_height / 2;
    const Json summary = summary_of(cases_, peer + 1);
    std::string heading = "Against " + title_of(peers_[peer]);
    if (const auto shapes = summary["shapes"].get<std::size_t>(); shapes < cases_.size())
      heading += formatted(" ({} of {} shapes)", shapes, cases_.size());
    canvas_.text(left + value_width - 26, y(0), heading, "strong");
    for (int power = axis.low / axis.step * axis.step; power <= axis.high; power += axis.step) {
      const double x = axis.at(std::exp2(power));
      canvas_.rule(x, top, bottom, "grid");
      canvas_.text(x, y(mean_line_ + 1),
                   formatted("{}{:g}", power < 0 ? "1/" : "", std::exp2(std::abs(power))), "quiet",
                   "middle");
    }

    const auto draw_bar = [&](std::size_t line, double speedup, std::string_view look) {
      canvas_.text(left + value_width, y(line), format_speedup(speedup), look, "end");
      canvas_.box(axis.at(1), axis.at(speedup), y(line), 11, speedup < 1 ? "slower" : "faster");
    };
    for (std::size_t line = 1; line <= cases_.size(); ++line) {
      const Json& result = result_of(cases_[line - 1], peer + 1);
      if (const auto speedup = figure(result, "speedup")) {
        draw_bar(line, *speedup, "");
      } else {
        canvas_.text(left + value_width, y(line), is_wrong(result) ? "wrong" : "-", "quiet", "end");
      }
    }
    const auto draw_mean = [&](std::size_t line, const Json& of) {
      draw_bar(line, of["geometric_mean"].get<double>(), "strong");
      canvas_.text(axis.left + axis_width + 6, y(line),
                   format_speedup(of["worst"]["speedup"].get<double>()), "quiet");
    };
    for (const Json& part : parts_of_summary(summary))
      draw_mean(
          cases_.size() + 1 + (std::ranges::find(parts_, text(part["label"])) - parts_.begin()),
          part);
    draw_mean(mean_line_, summary);
    canvas_.rule(axis.at(1), top, bottom, "level");
  }

  const Json& report_;
  const Json& cases_ = report_["cases"];
  const std::vector<Json> peers_ = peers_present(report_);
  std::size_t mean_line_;
  double sizes_left_, panels_left_;
  std::vector<std::size_t> compared_;  ///< The peers that have a ratio to show.
  Names parts_;  ///< The labels of the lines between the shapes and their mean.
  Canvas canvas_;
};

}  // namespace

std::string plot(const Json& report) { return Plot(report).draw(); }

}  // namespace clgemm::cli::bench
