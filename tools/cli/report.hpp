// The parts of a report that several commands share. Each is built as JSON, and printed from that.
#pragma once

#include "cli/files.hpp"
#include "cli/print.hpp"
#include "diagnosis/report.hpp"

namespace clgemm::cli {

using diagnosis::format_number;
using diagnosis::number;
using diagnosis::text;
/// report.update(to_json(findings, type)) adds "check", "causes" and "map" to a report.
using diagnosis::to_json;

Json to_json(const Product& product);
Json to_json(const Files& files);

inline Exit exit_for(const reference::Verdict& verdict) {
  if (verdict.undecided()) return Exit::undecided;
  return verdict.right() ? Exit::success : Exit::wrong_result;
}

/// All of a product but its sizes and storage: "bf16 to f32, bias per col, gelu".
std::string format_arithmetic(const Json& product);

std::string format_device(const Json& facts);
void print_device(const Json& facts);
void print_files(const Json& files);
void print_product(const Json& product);
void print_plan(const Json& plan);
/// Those three keys of a report.
inline void print_findings(const Json& report) {
  print_lines(stdout, diagnosis::format_findings(report));
}

// map_image.cpp, whose failures are matrix_io::FileErrors

/// Fails now where write_map() would fail later.
void check_map_path(const std::filesystem::path& path);
/// Writes a PNG file, whole or not at all. An empty map stands for a right result, of which
/// `result` gives the extents.
void write_map(const std::filesystem::path& path, const diagnosis::ErrorMap& map,
               const Layout& result);

}  // namespace clgemm::cli
