#include "gemm/rewrites/repack.hpp"

#include "core/arithmetic.hpp"

#include <cl_kernels.hpp>

#include <bit>

namespace clgemm::engine {
namespace {

/// A or B, so that all below is written once.
struct Input {
  Operand operand;
  std::string_view argument, region, constant;
  Side Problem::*side;
  Index Problem::*outer;  ///< Its extent that is not k.
  bool Repacking::*wanted;
};

constexpr std::array inputs{
    Input{Operand::a, "a", "copy of A", "PACK_A", &Problem::a, &Problem::m, &Repacking::a},
    Input{Operand::b, "b", "copy of B", "PACK_B", &Problem::b, &Problem::n, &Repacking::b}};

/// The elements of a line that a work-item takes: 16 bytes, if a square of them fits its registers.
Index chunk_length(Type type) { return std::min(16 / size_of(type), 8); }

Index lines_per_item(Type type, bool turned) {
  return turned ? std::max<Index>(chunk_length(type), 4) : 2;
}

/// So many work-items write neighbouring chunks of a copy that lies the other way.
constexpr Index items_abreast = 8;

Index group_size(const DeviceFacts& device) {
  const Index most = std::min(device.max_group_size, device.max_group_extents[0]);
  return std::clamp<Index>(static_cast<Index>(std::bit_floor<std::uint64_t>(most)), 64, 256);
}

/// A group starts at any row of A, so only along k can its copy be aligned.
bool copy_is_along_k(const Input& input, const Repacking& wanted, const Problem& problem) {
  return (problem.groups > 0 && input.operand == Operand::a) ||
         wanted.along_k.value_or((problem.*input.side).form.along_k);
}

/// One operand's way into the scratch. Its lines run the way that it is nearer to contiguous.
struct Copy {
  Copy(const Input& input, const Repacking& wanted, const Problem& problem) {
    const Type type = (problem.*input.side).type;
    const Form form = (problem.*input.side).form;
    along_k = copy_is_along_k(input, wanted, problem);
    turned = along_k != form.along_k;
    lines = form.along_k ? problem.*input.outer : problem.k;
    length = form.along_k ? problem.k : problem.*input.outer;
    batch = form.shared ? 1 : problem.entries();
    real_bytes = wanted.terms > 1 ? 2 : size_of(type) / parts_of(type);

    // Zeros fill the copy's last 16 bytes.
    const Index padding = 16 / real_bytes / parts_of(type), abreast = turned ? items_abreast : 1;
    chunks = ceil_div(round_up(length, turned ? 1 : padding), chunk_length(type));
    bands = ceil_div(lines, abreast * lines_per_item(type, turned));
    items = wanted.*input.wanted ? batch * bands * chunks * abreast : 0;
  }

  Index groups(const DeviceFacts& device) const { return ceil_div(items, group_size(device)); }

  bool along_k, turned;
  Index lines, length, batch, real_bytes;
  Index chunks, bands, items;
};

runtime::Grid grid_of(const Repacking& wanted, const Problem& problem, const DeviceFacts& device) {
  Index groups = 0;
  for (const Input& input : inputs) groups += Copy(input, wanted, problem).groups(device);
  return {{groups, 1, 1}, {group_size(device), 1, 1}};
}

/// Gives the copy its region, and has the product read that.
InScratch make_room(Plan& plan, const Input& input, const Repacking& wanted,
                    const Problem& problem) {
  const Copy copy(input, wanted, problem);
  const bool is_b = input.operand == Operand::b, shared = (problem.*input.side).form.shared;
  const auto [rows, cols] =
      copy.turned ? std::pair(copy.length, copy.lines) : std::pair(copy.lines, copy.length);
  const Index pitch = round_up(cols * problem.parts(), 128 / copy.real_bytes);
  const Index matrix = wanted.terms * rows * (is_b && wanted.as_reals ? 2 : 1) * pitch;
  const Layout layout{rows, cols, pitch, problem.parts(), 0, copy.batch, shared ? 0 : matrix};
  plan.scratch.push_back({input.region, copy.batch * matrix * copy.real_bytes});
  (*plan.product())[input.argument] =
      InScratch{input.region, copy.along_k == is_b ? layout.transposed() : layout, copy.real_bytes};
  return {input.region, layout, copy.real_bytes};
}

}  // namespace

Reason why_illegal(const Repacking& wanted, const Problem& problem, const DeviceFacts& device) {
  if (!wanted.a && !wanted.b) return std::nullopt;
  return unless_launchable(grid_of(wanted, problem, device), 0, device);
}

Problem after(const Repacking& wanted, Problem problem) {
  for (const Input& input : inputs) {
    if (!(wanted.*input.wanted)) continue;
    (problem.*input.side).line_alignment = 128;
    Form& form = (problem.*input.side).form;
    form = {.along_k = copy_is_along_k(input, wanted, problem),
            .aligned = true,
            .shared = form.shared,
            .pitched = true};
  }
  return problem;
}

void repack(Plan& plan, const Repacking& wanted, const Problem& problem,
            const DeviceFacts& device) {
  if (!wanted.a && !wanted.b) return;
  runtime::ProgramSource& source = plan.program().source;
  Step step{.kernel = "pack", .grid = grid_of(wanted, problem, device)};
  // Member for member as Packing in cl_kernels/common/pack.cl.
  for (const Input& input : inputs) {
    const Copy copy(input, wanted, problem);
    const Form& form = (problem.*input.side).form;
    const bool is_copied = wanted.*input.wanted, is_b = input.operand == Operand::b;
    step.arguments.insert(
        step.arguments.end(),
        {{"lines", copy.lines},
         {"length", copy.length},
         {"batch", copy.batch},
         {"from", OfCall{input.operand, form.along_k == is_b}},
         {"to", is_copied ? make_room(plan, input, wanted, problem) : InScratch{}},
         {"chunks", copy.chunks},
         {"bands", copy.bands}});
    const std::string constant(input.constant);
    source.define(constant, is_copied);
    source.define(constant + "_TURNED", is_copied && copy.turned);
    source.define(constant + "_PITCHED", is_copied && form.pitched);
  }
  step.arguments.push_back({"groups_for_a", Copy(inputs[0], wanted, problem).groups(device)});
  step.arguments.push_back({"list", OfCall{Operand::bias}});
  step.arguments.push_back({"exponents", StartOf{exponents_region}});
  plan.steps.insert(plan.product(), std::move(step));

  const Type type = problem.a.type;
  source.define("PACK_ITEMS", group_size(device));
  source.define("PACK_WIDTH", chunk_length(type) * parts_of(type));
  source.define("PACK_WORDS", chunk_length(type) * size_of(type) / 4);
  source.define("PACK_LINES", lines_per_item(type, false));
  source.define("PACK_TURNED_LINES", lines_per_item(type, true));
  source.define("PACK_ABREAST", items_abreast);
  source.define("PACK_TERMS", wanted.terms);
  source.define("PACK_AS_REALS", wanted.as_reals);
  source.include({cl_kernels::pack});
  // Only so are there chunks away from the edges.
  Extents& least = plan.program().proof.least;
  for (Index* extent : {&least.m, &least.n, &least.k}) *extent = std::max<Index>(*extent, 32);
}

bool repacks(const Plan& plan, Operand operand) {
  return plan.start_of(std::ranges::find(inputs, operand, &Input::operand)->region) >= 0;
}

}  // namespace clgemm::engine
