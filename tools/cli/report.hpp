// The parts of a report that several commands share. Each is built as JSON, and printed from that.
#pragma once

#include "cli/json.hpp"
#include "cli/print.hpp"
#include "cli/product.hpp"
#include "reference/verify.hpp"

namespace clgemm::cli {

/// JSON has no infinity and no NaN, so those are strings. A complex number is a pair.
Json number(double value);
Json number(Scalar value, Type type);
std::string format_number(const Json& value, int digits);

Json to_json(const Product& product);
Json to_json(const reference::Verdict& verdict, Type type);

/// All of a product but its sizes and storage: "bf16 to f32, bias per col, gelu".
std::string format_arithmetic(const Json& product);

void print_device(const Json& facts);
void print_product(const Json& product);
void print_plan(const Json& plan);
void print_verdict(const Json& verdict);

/// A JSON string's text.
inline std::string text(const Json& value) { return value.get<std::string>(); }

}  // namespace clgemm::cli
