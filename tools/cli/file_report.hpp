// What a report says of the files that were read.
#pragma once

#include "cli/files.hpp"
#include "cli/report.hpp"

namespace clgemm::cli {

inline constexpr const char* any_matrix_file = "A .npy, Matrix Market, text table or raw dump";

inline Json to_json(const Files& files) {
  Json json = Json::object();
  for (const auto& [role, file] :
       {std::pair("a", &files.a), std::pair("b", &files.b), std::pair("c", &files.result),
        std::pair("initial_c", &files.initial_c), std::pair("bias", &files.bias)}) {
    if (const std::optional<File>& one = *file; one.has_value())
      json[role] = {{"name", one->name}, {"format", name_of(one->format)}, {"notes", one->notes}};
  }
  return json;
}

inline void print_files(const Json& files) {
  for (const Json& file : files)
    for (const Json& note : file["notes"])
      print_field("file", text(file["name"]) + ": " + text(note));
}

}  // namespace clgemm::cli
