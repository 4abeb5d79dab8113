#pragma once

#include <nlohmann/json.hpp>

#include <cstdio>

namespace clgemm::cli {

using Json = nlohmann::ordered_json;

/// Paths need not be UTF-8.
inline void print_json(const Json& json) {
  std::puts(json.dump(2, ' ', false, Json::error_handler_t::replace).c_str());
}

}  // namespace clgemm::cli
