#pragma once

#include "api/json.hpp"

#include <cstdio>

namespace clgemm::cli {

using api::Json;
using api::to_text;

/// As a reader of its text gets it: bytes that are not UTF-8 are replaced.
inline Json in_utf8(const Json& json) { return Json::parse(to_text(json)); }

inline void print_json(const Json& json) { std::puts(in_utf8(json).dump(2).c_str()); }

}  // namespace clgemm::cli
