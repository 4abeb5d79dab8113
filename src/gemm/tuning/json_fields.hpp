// The members of an object in a tuning file or a file of facts, checked as they are read.
#pragma once

#include "core/text.hpp"
#include "core/types.hpp"

#include <nlohmann/json.hpp>

#include <tuple>

namespace clgemm::engine {

using Json = nlohmann::ordered_json;

/// Drivers' names need not be UTF-8.
inline std::string dumped(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// Throws std::runtime_error.
inline Json parsed(const std::string& text) {
  // Copying and writing recurse. This pass keeps nothing: with a callback, the parser would search
  // a list for each object that it adds.
  const auto shallow = [](int depth, Json::parse_event_t, Json&) {
    if (depth > 64) throw std::runtime_error("it is nested too deeply");
    return false;
  };
  try {
    std::ignore = Json::parse(text, shallow);
    return Json::parse(text);
  } catch (const Json::exception& error) {
    const std::string what = error.what();
    throw std::runtime_error(what.substr(what.find(' ') + 1, 200));
  }
}

/// Unlike the JSON library's own accessors, these say which key is at fault.
class Fields {
 public:
  explicit Fields(const Json& object) : object_(object) {}

  const Json& get(const char* key, bool (Json::*fits)() const noexcept, const char* kind) const {
    if (!object_.contains(key) || !(object_[key].*fits)()) refuse(key, kind);
    return object_[key];
  }
  const Json& list(const char* key) const { return get(key, &Json::is_array, "a list"); }
  Fields object(const char* key) const { return Fields(get(key, &Json::is_object, "an object")); }
  std::string text(const char* key) const { return get(key, &Json::is_string, "a string"); }
  bool flag(const char* key) const { return get(key, &Json::is_boolean, "true or false"); }
  bool has(const char* key) const { return object_.contains(key); }

  Index count(const char* key, Index least = 1, Index most = INT64_MAX) const {
    const Index value = get(key, &Json::is_number_integer, "a whole number");
    if (value < least) refuse(key, formatted("at least {}", least).c_str());
    if (value > most) refuse(key, formatted("at most {}", most).c_str());
    return value;
  }

  double seconds(const char* key) const {
    const double value = get(key, &Json::is_number, "a number");
    if (value <= 0) refuse(key, "more than 0");
    return value;
  }

  template <class Value>
  Value named(const char* key, std::optional<Value> (*find)(std::string_view)) const {
    if (const std::optional<Value> value = find(text(key))) return *value;
    throw std::runtime_error(formatted(R"("{}" is "{}", which is unknown)", key, text(key)));
  }

 private:
  [[noreturn]] static void refuse(const char* key, const char* kind) {
    throw std::runtime_error(formatted("\"{}\" must be {}", key, kind));
  }

  const Json& object_;
};

}  // namespace clgemm::engine
