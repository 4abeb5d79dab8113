// The parts of a report that several commands share. Each is built as JSON, and printed from that.
#pragma once

#include "cli/json.hpp"
#include "cli/product.hpp"
#include "core/text.hpp"
#include "reference/verify.hpp"

namespace clgemm::cli {

/// JSON has no infinity and no NaN, so those are strings. A complex number is a pair.
Json number(double value);
Json number(Scalar value, Type type);
std::string format_number(const Json& value, int digits);

Json to_json(const Product& product);
Json to_json(const reference::Verdict& verdict, Type type);

template <class... Values>
void print(fmt::format_string<const Values&...> pattern, const Values&... values) {
  std::fputs(formatted(pattern, values...).c_str(), stdout);
}

/// One line on standard error.
void warn(const std::string& message);

/// A value after its label, in the column that all such lines share.
void print_field(std::string_view label, std::string_view value);

void print_device(const Json& facts);
void print_product(const Json& product);
void print_plan(const Json& plan);
void print_verdict(const Json& verdict);

/// "1.25 ms", in whichever unit suits.
std::string format_seconds(double seconds);
/// "512 KiB", likewise.
std::string format_bytes(Index bytes);

/// A JSON string's text.
inline std::string text(const Json& value) { return value.get<std::string>(); }

}  // namespace clgemm::cli
