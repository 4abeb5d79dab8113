// The products that tune and cache fill work on: those of a log, a list of shapes, or just one.
#pragma once

#include "cli/shapes.hpp"

namespace clgemm::cli {

struct ListOptions : Options {
  ShapeOptions shapes;
  std::string log;
};

struct ListedProduct {
  std::string name;
  ProductOptions options;
  Index calls = 1;
};

/// Adds the flags of one product, and --suite, --shapes and --log.
void add_list_flags(const Flags& flags, ListOptions& options);

/// At least one. If none is named, the UsageError asks what to `verb`.
std::vector<ListedProduct> products_of(const ListOptions& options, std::string_view verb);

}  // namespace clgemm::cli
