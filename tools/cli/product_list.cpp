#include "cli/product_list.hpp"

#include "cli/call_log.hpp"
#include "cli/product.hpp"
#include "core/text.hpp"

namespace clgemm::cli {

void add_list_flags(const Flags& flags, ListOptions& options) {
  add_product_flags(flags, options.product);
  const Flags many = flags.under("Many products");
  add_shape_flags(many, options.shapes);
  many.file("--log", options.log, "What your program wrote with CLGEMM_LOG=calls");
  flags.excludes("--log", {"--suite", "--shapes"});
  for (const char* heading : {product_heading, storage_heading})
    flags.excludes_heading("--log", heading);
}

std::vector<ListedProduct> products_of(const ListOptions& options, std::string_view verb) {
  std::vector<ListedProduct> products;
  const auto add = [&](const ProductOptions& given, Index calls) {
    const Product product = make_product(given);
    products.push_back(
        {formatted("{}x{}x{}", product.m(), product.n(), product.k()), given, calls});
  };
  if (!options.log.empty()) {
    for (const auto& [logged, calls] : read_call_log(options.log)) add(logged, calls);
  } else if (options.shapes.given()) {
    for (const Shape& shape : options.shapes.read())
      products.push_back({shape.name, shape.applied_to(options.product)});
  } else if (options.product.m || options.product.n || options.product.k) {
    add(options.product, 1);
  } else {
    throw UsageError(
        formatted("say what to {}: -m, -n and -k, or --shapes, --suite or --log", verb));
  }
  return products;
}

}  // namespace clgemm::cli
