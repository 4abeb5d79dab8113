// NumPy has no name for fp8 or for blocks, so programs save their bytes.
#include "cli/files.hpp"
#include "cli/values.hpp"
#include "cli/workload.hpp"

namespace clgemm::cli {
namespace {

using matrix_io::is_saved_as_bytes;

/// The types whose rows of `k` elements take so many bytes.
std::vector<std::string_view> types_fitting(Index bytes, Index k) {
  std::vector<std::string_view> names;
  for (const Type type : block_types) {
    const Format format = format_of(type);
    if (k % format.block_length == 0 && format.bytes(k) == bytes) names.push_back(format.name);
  }
  return names;
}

/// Each row of the file is a line along k, of whole blocks.
HostMatrix as_blocks(File& file, Type type) {
  const Format format = format_of(type);
  const Layout bytes = file.matrix.layout;
  if (bytes.cols % format.block_bytes != 0) {
    std::vector<std::string_view> others;
    for (const Type other : block_types)
      if (bytes.cols % size_of(other) == 0) others.push_back(name_of(other));
    throw UsageError(
        "{}: its rows have {} bytes, but {} comes in blocks of {} bytes for {} elements{}",
        file.name, bytes.cols, format.name, format.block_bytes, format.block_length,
        others.empty() ? "" : formatted("; {} would fit", joined(others, " or ")));
  }
  HostMatrix blocks =
      converted(std::move(file.matrix),
                {Type::i8, Layout::dense(bytes.rows, bytes.cols, Order::row_major, bytes.batch)});
  blocks.type = type;
  blocks.layout = Layout::dense(bytes.rows, bytes.cols / format.block_bytes * format.block_length,
                                Order::row_major, bytes.batch);
  return blocks;
}

void adopt_type(std::optional<File>& file, std::optional<Type> type, const char* advice) {
  if (!file || !type || !is_saved_as_bytes(*type)) return;
  if (!file->holds_bytes) {
    // Numbers are rounded to fp8, as they are to any other type.
    if (is_fp8(*type)) return;
    throw UsageError(
        "{} holds numbers, but {} comes as a raw dump, or as a .npy file of uint8 with the bytes "
        "of each row{}",
        file->name, name_of(*type), advice);
  }
  if (has_blocks(*type)) {
    file->matrix = as_blocks(*file, *type);
    file->rank = std::max(file->rank, 2);
  }
  file->matrix.type = *type;
  file->notes.push_back(formatted("read its bytes as {}", name_of(*type)));
}

/// Of a file that meets one of another format. NumPy has no bf16, so a result may have been made
/// from that, and saved as f32.
Type type_beside_codes(File& file, bool has_result) {
  const Type own = file.own_type().value_or(Type::f32);
  if (is_16_bit(own) || own == Type::i8) return own;
  const auto is_bf16 = [](double x) { return std::isnan(x) || round_to(Type::bf16, x) == x; };
  if (!has_result || !all_values(file.view(), is_bf16) || all_whole(file.view())) return Type::f32;
  file.notes.emplace_back("taken as bf16, since all its values are such numbers");
  return Type::bf16;
}

}  // namespace

bool is_coded(const ProductOptions& options) {
  return options.type_of_b() != options.type || options.a.has_scales() || options.b.has_scales() ||
         (options.type && is_saved_as_bytes(*options.type));
}

void lay_blocks_along_k(ProductOptions& options) {
  if (options.type && has_blocks(*options.type)) {
    if (options.a.transpose)
      throw UsageError("--transpose-a does not go with {}, whose blocks run along k",
                       name_of(*options.type));
    options.a.order = Order::row_major;
  }
  if (const auto type = options.type_of_b(); type && has_blocks(*type)) {
    options.b.transpose = true;
    options.b.order = Order::row_major;
  }
}

void adopt_codes(Files& files, ProductOptions& options) {
  adopt_type(files.a, options.type, "; --b-type names the type of B alone");
  adopt_type(files.b, options.type_of_b(),
             options.b_type ? "" : "; --b-type names another type for it");
  const bool is_scaled = options.a.has_scales() || options.b.has_scales();
  if (options.type || (!options.b_type && !is_scaled) || !files.a) return;
  if (options.b_type && (is_double(*options.b_type) || is_complex(*options.b_type))) {
    options.type = options.b_type;
    return;
  }
  options.type = type_beside_codes(*files.a, files.result.has_value());
  if (!options.b_type && files.b)
    options.b_type = type_beside_codes(*files.b, files.result.has_value());
}

void check_codes(const Product& product) {
  for (const auto& [name, operand, scales] :
       {std::tuple("A", &product.a, &product.a_scales), {"B", &product.b, &product.b_scales}}) {
    const Format format = format_of(operand->type);
    if (*scales && !takes_scales(format.type))
      throw UsageError(
          "{} has scales, but only fp8 and i8 take them, and it is {}; --type and --b-type name "
          "the types",
          name, format.name);
    if (product.is_coded() && (is_double(format.type) || is_complex(format.type)))
      throw UsageError("{} is {}, which goes with no other type", name, format.name);
    if (format.block_length == 1) continue;
    const Layout& at = operand->layout;
    for (const auto& [what, value] :
         {std::pair("k", product.k()),
          {"its leading dimension", std::max(at.row_stride, at.col_stride)},
          {"its offset", at.offset},
          {"its stride", at.batch_stride}})
      if (value % format.block_length != 0 && !at.empty())
        throw UsageError("{} is {}, which comes in blocks of {} elements, but {} is {}", name,
                         format.name, format.block_length, what, value);
  }
}

std::string hint_on_codes(const Files& files) {
  if (!files.a || !files.b) return "";
  const Layout &a = files.a->matrix.layout, &b = files.b->matrix.layout;
  const Format format = format_of(files.b->holds_bytes ? files.b->matrix.type : Type::i8);
  if (a.cols == b.rows || (!files.b->widened && !files.b->holds_bytes)) return "";
  // Its rows may have been transposed by now.
  const auto types = types_fitting(format.bytes(b.col_stride == 1 ? b.cols : b.rows), a.cols);
  return types.empty()
             ? ""
             : formatted("; B's rows would fit as blocks, with --b-type {}", joined(types, " or "));
}

}  // namespace clgemm::cli
