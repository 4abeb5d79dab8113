// The products that a command works on: just one, a built-in suite, a CSV file's, or a log's.
#pragma once

#include "cli/flags.hpp"

namespace clgemm::cli {

struct Device;

struct ListOptions : Options {
  std::string suite, shapes, log;  ///< At most one is set.
  std::string parts;
  std::optional<Index> cycle_bytes;

  bool has_shapes() const { return !suite.empty() || !shapes.empty(); }
  bool is_drawn() const { return suite == "drawn" || suite == "models"; }
  /// That of a drawn suite. Without --seed, each process has its own.
  std::uint64_t seed_of_shapes() const;
};

struct ListedProduct {
  std::string name;  ///< "MxNxK", unless a list of shapes gives another.
  ProductOptions options;
  Index calls = 1;
};

/// Adds --suite and --shapes, after add_product_flags.
void add_shape_flags(const Flags& flags, ListOptions& options);
void add_cycle_flag(const Flags& flags, ListOptions& options);
/// What the copies of a timed product's operands are to fill. Throws UsageError if the device has
/// no room for so many sets of them.
Index bytes_to_cycle(const ListOptions& options, const Device& device, Index sets);
/// At least one, and at most 256.
Index copies_to_cycle(Index bytes, Index bytes_each);
/// Adds the flags of one product, --suite, --shapes and --log.
void add_list_flags(const Flags& flags, ListOptions& options);

/// At least one. If none is named, the UsageError asks what to `verb`. To draw shapes it forks,
/// so this process must not have used OpenCL.
std::vector<ListedProduct> products_of(const ListOptions& options, std::string_view verb);

/// Each product that CLGEMM_LOG=calls wrote, once, in the order of first calls. Offsets keep only
/// their alignment, and scalars are the first call's. Other output, and calls that multiply
/// nothing, are passed over; broken lines are too, with a warning.
std::vector<ListedProduct> read_call_log(const std::string& file);

/// m, n, k and the batch.
using Extents = std::array<Index, 4>;
/// Extents and strides that differ by a multiple of this are aligned alike.
inline constexpr Index alignment_period = 16;

Extents extents_of(const ProductOptions& product);
/// The product at another size, with the least strides and offsets that are aligned like its own.
/// With blocks, k rises until it is so too.
ProductOptions resized(ProductOptions product, const Extents& extents);
/// The first number from `least` on that is aligned like `model`, in blocks of `unit` elements.
Index aligned_like(Index model, Index least, Index unit = 1);

}  // namespace clgemm::cli
