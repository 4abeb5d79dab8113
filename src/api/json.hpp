#pragma once

#include <nlohmann/json.hpp>

#include <string>

namespace clgemm::api {

using Json = nlohmann::ordered_json;

/// Drivers' names and users' paths need not be UTF-8.
inline std::string to_text(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace clgemm::api
