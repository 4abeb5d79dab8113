// Findings as JSON, and as text that is made from that JSON.
#pragma once

#include "diagnosis/examine.hpp"

#include <nlohmann/json.hpp>

namespace clgemm::diagnosis {

using Json = nlohmann::ordered_json;

/// JSON has no infinity and no NaN, so those are strings. A complex number is a pair.
Json number(double value);
Json number(Scalar value, Type type);
std::string format_number(const Json& value, int digits);

/// A JSON string's text.
inline std::string text(const Json& value) { return value.get<std::string>(); }

/// `type` is the result's.
Json to_json(const reference::Verdict& verdict, Type type);
/// An object with the keys "check" (the verdict), "causes" and "map".
Json to_json(const Findings& findings, Type type);

/// Whole lines, from any object that has those keys, or only the first.
std::string format_findings(const Json& report);

}  // namespace clgemm::diagnosis
