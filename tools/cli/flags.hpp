// How a command declares its flags. The parser is slow to compile, so only arguments.cpp sees it.
#pragma once

#include "cli/options.hpp"
#include "core/text.hpp"

#include <algorithm>
#include <charconv>
#include <functional>
#include <limits>

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace clgemm::cli {

/// Decimal only: CLI11 would read 010 as 8.
template <class Number>
Number parse_number(const std::string& flag, std::string_view given, Number least) {
  Number value{};
  const auto [end, failure] = std::from_chars(given.begin(), given.end(), value);
  if (failure != std::errc{} || end != given.end() || value < least) {
    throw UsageError("{} takes a whole number from {} to {}, not \"{}\"", flag, least,
                     std::numeric_limits<Number>::max(), given);
  }
  return value;
}

/// "2", "0.5i", "1-2i"; j may stand for i.
std::optional<Scalar> parse_scalar(const std::string& text);

inline bool has(const Names& names, std::string_view name) {
  return std::ranges::count(names, name) > 0;
}

/// The parts may be empty.
Names split(std::string_view text, char separator);

/// The names between commas, all of which must be `known`. A refusal lists those with `separator`.
Names parse_list(const std::string& flag, std::string_view given, const Names& known,
                 std::string_view separator = ", ");

Names input_type_names();
/// What --routine takes: the groups, "all", "gemm" and the other routines.
Names routine_choices();

/// Adds flags to one command, under one heading of its help. A flag's target is left alone unless
/// the flag is given. A name without a dash is a positional argument.
struct Flags {
  using Take = std::function<void(const std::string&)>;
  /// Kept from the parser, which would list them all in the help.
  using Conflicts = std::vector<std::pair<const CLI::Option*, const CLI::Option*>>;

  CLI::App& command;
  Conflicts& conflicts;
  std::string heading = "Options";

  Flags under(std::string other) const { return {command, conflicts, std::move(other)}; }

  /// `kind` stands for the value in the help. `take` may throw UsageError.
  void text(const std::string& name, const std::string& kind, const std::string& help,
            const Take& take) const;
  /// Likewise, for a flag that may be given many times.
  void each(const std::string& name, const std::string& kind, const std::string& help,
            const Take& take) const;
  void toggle(const std::string& name, bool& target, const std::string& help) const;
  /// Refuses `name` together with any of `others`: flags, or headings, that have been added.
  void excludes(const std::string& name, const Names& others) const;

  void file(const std::string& name, std::string& target, const std::string& help) const;

  void scalar(const std::string& name, Scalar& target, const std::string& help) const;

  template <class Number, class Target>
  void number(const std::string& name, Target& target, Number least,
              const std::string& help) const {
    text(name, "N", help,
         [=, &target](std::string_view given) { target = parse_number(name, given, least); });
  }

  template <class Value, class Target>
  void choice(const std::string& name, Target& target,
              const std::vector<std::pair<std::string, Value>>& values,
              const std::string& help) const {
    Names keys(values.size());
    std::ranges::transform(values, keys.begin(), &std::pair<std::string, Value>::first);
    const std::string names = joined(keys, "|");
    text(name, names, help, [=, &target](const std::string& given) {
      const auto found = std::ranges::find(values, given, &std::pair<std::string, Value>::first);
      if (found == values.end()) throw UsageError("{} takes {}, not \"{}\"", name, names, given);
      target = found->second;
    });
  }
};

inline constexpr const char* product_heading =
    "The product, C = activation(alpha * op(A) * op(B) + beta * C + bias) * gate + residual";
inline constexpr const char* storage_heading = "Storage, counted in elements";
inline constexpr const char* reading_heading =
    "Reading files; add -a, -b or -c to a flag for that file alone";
inline constexpr const char* running_heading = "Running";
/// The heading of flags that --help leaves out.
inline constexpr const char* unlisted = "Unlisted";

/// Sizes, types, scalars, the epilogue and the storage. With `types`, --type takes a list, and the
/// product gets the first of it.
void add_product_flags(const Flags& flags, ProductOptions& product,
                       std::vector<Type>* types = nullptr);
void add_reading_flags(const Flags& flags, ProductOptions& product);
void add_map_flag(const Flags& flags, std::string& path);
/// Those that are `wanted` of --plan, --scratch-limit, --seed and --out-of-order.
void add_running_flags(const Flags& flags, Options& options, const Names& wanted);

/// What a line of the product's flags, and --seed, would mean to run.
ProductOptions parse_product(const std::string& flags);

}  // namespace clgemm::cli
