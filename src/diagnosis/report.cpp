#include "diagnosis/report.hpp"

#include "core/text.hpp"
#include "diagnosis/chart.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace clgemm::diagnosis {
namespace {

constexpr Index map_height = 16, map_width = 64;
constexpr std::size_t paragraph_width = 90;

struct Shade {
  char mark;
  const char* meaning;
};

constexpr Shade right{'.', "right"}, few{'x', "some wrong"}, most{'X', "mostly wrong"},
    all{'#', "all wrong"}, unknown{'?', "undecided"};

char mark_of(const Census& cell) {
  if (cell.known == 0) return unknown.mark;
  if (cell.wrong == 0) return right.mark;
  return (cell.wrong == cell.known ? all : cell.density() <= 0.5 ? few : most).mark;
}

Json to_json(const ErrorMap& map) {
  if (map.size() == 0) return {};
  const Chart chart = chart_of(map, map_height, map_width);
  Json lines = Json::array();
  Census whole;
  for (Index y = 0; y < chart.height; ++y) {
    std::string cells;
    for (Index x = 0; x < chart.width; ++x) {
      cells += mark_of(chart.at(y, x));
      whole += chart.at(y, x);
    }
    lines.push_back({{"entry", chart.entry_of(y)}, {"row", chart.row_of(y)}, {"cells", cells}});
  }
  return {{"batch", map.batch()},
          {"rows", map.rows()},
          {"cols", map.cols()},
          {"recomputed", map.size()},
          {"wrong", whole.wrong},
          {"cell",
           {{"entries", chart.cell_entries}, {"rows", chart.cell_rows}, {"cols", chart.cell_cols}}},
          {"lines", lines}};
}

Json to_json(const reference::Comparison& element, Type type) {
  return {{"entry", element.entry},
          {"row", element.row},
          {"col", element.col},
          {"got", number(element.got, type)},
          {"expected", number(element.expected, type)},
          {"error", number(element.error)},
          {"bound", number(element.bound)}};
}

std::string format_position(const Json& element) {
  const auto entry = element["entry"].get<Index>();
  return formatted("{}row {}, column {}", entry == 0 ? "" : formatted("entry {}, ", entry),
                   element["row"].get<Index>(), element["col"].get<Index>());
}

std::string line(std::string_view label, std::string_view value) {
  return format_field(label, value) + '\n';
}

std::string paragraph(std::string_view label, std::string_view words) {
  std::string lines;
  while (words.size() > paragraph_width) {
    const std::size_t space = words.rfind(' ', paragraph_width);
    if (space == std::string_view::npos) break;
    lines += line(std::exchange(label, ""), words.substr(0, space));
    words.remove_prefix(space + 1);
  }
  return lines + line(label, words);
}

std::string format_verdict(const Json& verdict) {
  std::string lines =
      line("check", formatted("every element of {} rows recomputed", verdict["rows"].get<Index>()));
  if (verdict["output"] != "C")
    lines += line("output",
                  "the pre-activation, to which all that follows refers; C has no wrong element");
  if (verdict["bound"] == "usual") {
    lines +=
        line("bound",
             "tightened: the errors are within the worst case, but far beyond what summing gives");
  }
  const Json& worst = verdict["worst"];
  lines +=
      line("error", formatted("{} against a bound of {}, at {}; relative error in norm {}",
                              format_number(worst["error"], 3), format_number(worst["bound"], 3),
                              format_position(worst), format_number(verdict["relative_error"], 3)));
  lines += line("verdict", verdict["verdict"] == "undecided"
                               ? "UNDECIDED: cannot tell these errors from rounding"
                               : formatted("{}: {} wrong elements",
                                           verdict["right"] == true ? "right" : "WRONG",
                                           verdict["wrong"].get<Index>()));
  for (const Json& element : verdict["mismatches"]) {
    lines += line(
        "", formatted("{}: {}, not {}", format_position(element), format_number(element["got"], 17),
                      format_number(element["expected"], 17)));
  }
  return lines;
}

std::string format_legend(const Json& map) {
  const Json& cell = map["cell"];
  std::string legend =
      formatted("cells of {} x {}", cell["rows"].get<Index>(), cell["cols"].get<Index>());
  if (cell["entries"] != 1) legend += formatted(" in {} entries", cell["entries"].get<Index>());

  std::string marks;
  for (const Json& entry : map["lines"]) marks += text(entry["cells"]);
  std::vector<std::string> shown;
  for (const Shade& shade : {right, few, most, all}) {
    if (marks.find(shade.mark) != std::string::npos)
      shown.push_back(formatted("{} {}", shade.mark, shade.meaning));
  }
  return legend + ":  " + joined(shown, "  ");
}

/// Each number starts above its column.
std::string format_ruler(std::size_t cells, std::size_t cell_cols) {
  const std::size_t step = std::to_string(cells * cell_cols).size() < 7 ? 8 : 16;
  std::string ruler;
  for (std::size_t x = 0; x < cells; x += step) {
    ruler.resize(x, ' ');
    ruler += std::to_string(x * cell_cols);
  }
  return ruler;
}

std::string format_map(const Json& map) {
  const Json& lines = map["lines"];
  const auto digits = [&](const char* key) { return lines.back()[key].dump().size(); };
  const auto margin = [&](const Json& of) {
    std::string label = formatted("row {:>{}}", of["row"].get<Index>(), digits("row"));
    if (map["batch"] == 1) return label;
    std::string entry = formatted("entry {:>{}}", of["entry"].get<Index>(), digits("entry"));
    if (lines.back()["row"] == 0) return entry;
    return formatted("{:{}} {}", of["row"] == 0 ? entry : "", entry.size(), label);
  };
  std::string picture = line("map", format_legend(map));
  picture += line("", formatted("{:>{}} {}", "col", margin(lines[0]).size(),
                                format_ruler(text(lines[0]["cells"]).size(), map["cell"]["cols"])));
  for (const Json& each : lines) picture += line("", margin(each) + " " + text(each["cells"]));
  return picture;
}

std::string format_cause(const Json& cause) {
  std::string title = text(cause["id"]);
  if (const double share = cause["share"]; share > 0 && share < 1)
    title += formatted(", for {:.0f}% of the wrong elements", std::clamp(100 * share, 1.0, 99.0));
  return line("cause", title) + paragraph("evidence", text(cause["evidence"])) +
         paragraph("advice", text(cause["advice"]));
}

}  // namespace

Json number(double value) {
  return std::isfinite(value) ? Json(value) : Json(formatted("{}", value));
}

Json number(Scalar value, Type type) {
  return is_complex(type) ? Json::array({number(value.real()), number(value.imag())})
                          : number(value.real());
}

std::string format_number(const Json& value, int digits) {
  if (value.is_array())
    return formatted("({}, {})", format_number(value[0], digits), format_number(value[1], digits));
  return value.is_string() ? text(value) : formatted("{:.{}g}", value.get<double>(), digits);
}

Json to_json(const reference::Verdict& verdict, Type type) {
  Json mismatches = Json::array();
  for (const reference::Comparison& element : verdict.mismatches)
    mismatches.push_back(to_json(element, type));
  const bool tightened = verdict.wrong > 0 && verdict.bound == reference::Bound::usual;
  return {{"right", verdict.right()},
          {"verdict", verdict.right()       ? "right"
                      : verdict.undecided() ? "undecided"
                                            : "wrong"},
          {"output", verdict.of_pre_activation ? "pre-activation" : "C"},
          {"method", "full"},
          {"bound", tightened ? "usual" : "worst-case"},
          {"screen_loosened", false},
          {"rows", verdict.rows},
          {"rows_recomputed", verdict.rows},
          {"rows_unchecked", 0},
          {"wrong", verdict.wrong},
          {"relative_error", number(verdict.relative_error)},
          {"worst", to_json(verdict.worst, type)},
          {"mismatches", mismatches}};
}

Json to_json(const Findings& findings, Type type) {
  Json causes = Json::array();
  for (const Cause& cause : findings.causes) {
    causes.push_back({{"id", name_of(cause.id)},
                      {"share", cause.share},
                      {"evidence", cause.evidence},
                      {"advice", cause.advice}});
  }
  return {{"check", to_json(findings.verdict, type)},
          {"causes", causes},
          {"map", to_json(findings.map)}};
}

std::string format_findings(const Json& report) {
  std::string lines = format_verdict(report["check"]);
  if (!report.contains("map")) return lines;
  if (!report["map"].is_null() && report["check"]["verdict"] == "wrong")
    lines += '\n' + format_map(report["map"]);
  for (const Json& cause : report["causes"]) lines += '\n' + format_cause(cause);
  return lines;
}

}  // namespace clgemm::diagnosis
