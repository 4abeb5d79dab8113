#include "gemm/arrangement.hpp"

#include "core/panels.hpp"
#include "core/text.hpp"
#include "gemm/arguments.hpp"
#include "runtime/trial.hpp"

#include <cl_kernels.hpp>

namespace clgemm::engine {
namespace {

/// Of lines, and of each one's elements.
struct Patch {
  Index lines, length;
};

Patch patch_of_item(const DeviceFacts& device) {
  return device.kind == DeviceKind::cpu ? Patch{panel_lines, 256} : Patch{1, 1};
}

Patch patch_of_items(const DeviceFacts& device) {
  if (device.kind == DeviceKind::cpu) return {1, 1};
  const Index along = std::min({Index{32}, device.max_group_size, device.max_group_extents[0]});
  return {std::min({Index{8}, device.max_group_size / along, device.max_group_extents[1]}), along};
}

runtime::Arguments arguments_of(const runtime::View& from, const runtime::View& to) {
  runtime::Arguments bound;
  for (const Index extent : {to.layout.rows, to.layout.cols, to.layout.batch})
    bound.add_member(extent);
  for (const runtime::View& view : {from, to}) {
    bound.add_member(arguments::argument(view.layout, parts_of(view.type)));
    bound.add_buffer(view.buffer);
  }
  return bound;
}

/// Memory in panels is a matrix with a row for each panel. This is what it holds for `lines`.
runtime::Values panel_values(const HostView& lines) {
  return [lines](Index entry, Index panel, Index i) {
    const Index word = 4 / size_of(lines.type);
    const Index line = panel * panel_lines + i / word % panel_lines;
    const Index p = i / word / panel_lines * word + i % word;
    return line < lines.layout.rows && p < lines.layout.cols ? lines.at(entry, line, p) : 0;
  };
}

runtime::Trial::Matrix panel_memory(runtime::Trial& trial, const HostView& lines,
                                    const runtime::Values& values) {
  const Layout whole = whole_panels(lines.layout, lines.type);
  return trial.matrix(lines.type, whole.rows / panel_lines, panel_lines * whole.cols, whole.batch,
                      {.alignment = 64, .shared = whole.batch_stride == 0}, values);
}

runtime::View as_lines(runtime::View memory, const Layout& lines) {
  memory.layout.rows = lines.rows, memory.layout.cols = lines.cols;
  memory.layout.row_stride /= panel_lines;
  memory.in_panels = true;
  return memory;
}

void prove_arrangement(runtime::Trial& trial, const Arrangement& arrangement) {
  const Type type = arrangement.type;
  const Index lines = 2 * panel_lines + 3, length = 256 + 7;
  const runtime::Values small = trial.small_values(type);
  const auto given = trial.matrix(type, lines, length, 2, {.by_rows = false}, small);
  const auto copy = arrangement.to_panels ? panel_memory(trial, given.host, nullptr)
                                          : trial.matrix(type, lines, length, 2, {}, nullptr);
  trial.expect(copy, arrangement.to_panels ? panel_values(given.host) : small);
  const runtime::View from = arrangement.from_panels ? in_panels(trial, given.host) : given.view;
  const runtime::View to =
      arrangement.to_panels ? as_lines(copy.view, given.host.layout) : copy.view;

  // Too few work-groups for the job, so that they stride.
  runtime::Grid grid = arrangement_grid({1, 1}, trial.device());
  if (trial.device().needs_widest_grid_first) grid.groups[1] = widest_striding_grid;
  trial.launch(trial.kernel({}, "arrange", grid, {}), grid, arguments_of(from, to), true);
}

}  // namespace

Program program_of(const Arrangement& arrangement, const DeviceFacts& device) {
  const auto [type, from_panels, to_panels] = arrangement;
  // Types of one size share a program.
  const Type alike = size_of(type) == 1 ? Type::i8 : size_of(type) == 2 ? Type::bf16 : type;
  const Patch item = patch_of_item(device), items = patch_of_items(device);
  runtime::ProgramSource source = arithmetic_source(alike, sum_type(alike), device, 2);
  source.define("FROM_PANELS", from_panels);
  source.define("TO_PANELS", to_panels);
  source.define("ITEM_LINES", item.lines);
  source.define("ITEM_LENGTH", item.length);
  source.define("GROUP_LINES", items.lines);
  source.define("GROUP_LENGTH", items.length);
  source.include({cl_kernels::panels, cl_kernels::arrange});
  return {{formatted("arrange:{}{}{}", name_of(alike), from_panels ? " from panels" : "",
                     to_panels ? " to panels" : ""),
           std::move(source)},
          {.own = [same = Arrangement{alike, from_panels, to_panels}](runtime::Trial& trial) {
            prove_arrangement(trial, same);
          }}};
}

runtime::Grid arrangement_grid(const Layout& lines, const DeviceFacts& device) {
  const Patch item = patch_of_item(device), items = patch_of_items(device);
  const auto groups = [](Index extent, Index each, Index size) {
    return std::min(ceil_div(extent, each * size), widest_striding_grid / size);
  };
  const Index across = groups(lines.cols, item.length, items.length);
  const Index down = groups(lines.rows, item.lines, items.lines);
  return {{across, down, std::min(groups(lines.batch, 1, 1), (Index{1} << 30) / across / down)},
          {items.length, items.lines, 1}};
}

runtime::View in_panels(runtime::Trial& trial, const HostView& lines) {
  return as_lines(panel_memory(trial, lines, panel_values(lines)).view, lines.layout);
}

void arrange(runtime::StepList& list, const runtime::View& from, const runtime::View& to) {
  const Program program =
      program_of(Arrangement{to.type, from.in_panels, to.in_panels}, list.device());
  const runtime::Grid grid = arrangement_grid(to.layout, list.device());
  list.launch(list.kernel(program, "arrange", grid, program.proof.own), grid,
              arguments_of(from, to), true);
}

}  // namespace clgemm::engine
