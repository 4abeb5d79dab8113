#include "gemm/prepare.hpp"

#include "core/panels.hpp"
#include "core/text.hpp"
#include "gemm/arrangement.hpp"
#include "gemm/call.hpp"
#include "gemm/families/cpu/cores.hpp"
#include "gemm/planner.hpp"
#include "runtime/buffer.hpp"

#include <limits>
#include <numeric>

namespace clgemm::engine {
namespace {

using runtime::View;

/// The stride of lines of so many elements, which puts each on 128 bytes, or for blocks on 16.
/// Short lines are not made more than half as long again for that.
Index pitch_of(Index length, Type type, const DeviceFacts& device) {
  const Format format = format_of(type);
  const auto on = [&](int bytes) {
    return round_up(length,
                    Index{bytes} / std::gcd(bytes, format.block_bytes) * format.block_length);
  };
  if (has_blocks(type)) return 2 * on(16) <= 3 * length ? on(16) : length;
  if (2 * on(128) > 3 * length) return on(16);
  // On a CPU, lines that are a multiple of 1 KiB apart would crowd into a few sets of the cache.
  const bool crowds = device.kind == DeviceKind::cpu && format.bytes(on(128)) % 1024 == 0;
  return on(128) + (crowds ? 128 / format.block_bytes : 0);
}

/// An ordinary view of the weights, whose lines run along k or across it.
View in_lines(const View& weights, bool along_k, const DeviceFacts& device) {
  const Layout given = along_k ? weights.layout.transposed() : weights.layout;
  const Index pitch = pitch_of(given.cols, weights.type, device);
  const Layout lines{given.rows, given.cols, pitch, 1, 0, given.batch, given.rows * pitch};
  return {weights.name, nullptr, weights.type, along_k ? lines.transposed() : lines,
          weights.conjugate};
}

View as_panels(const View& weights) {
  const Layout given = weights.layout.transposed(), whole = whole_panels(given, weights.type);
  const Layout lines{
      given.rows, given.cols, whole.cols, 1, 0, given.batch, whole.rows * whole.cols};
  return {
      .name = weights.name, .type = weights.type, .layout = lines.transposed(), .in_panels = true};
}

/// What the planner expects of one matrix of such weights, beside few rows and beside many.
double cost_with(View weights, const Use& use, const DeviceFacts& device) {
  weights.layout.batch = 1;
  const Index k = weights.layout.rows, n = weights.layout.cols;
  double cost = 1;
  for (const Index m : {16, 256}) {
    const Operands call{.alpha = 1,
                        .a = {"A", nullptr, weights.type, Layout::dense(m, k)},
                        .b = weights,
                        .c = {"C", nullptr, sum_type(weights.type), Layout::dense(m, n)},
                        .math = use.math};
    const std::optional<Call> valid = validate(call, device);
    const Offer offer = valid ? make_plans(valid->problem, device, {}) : Offer{};
    if (offer.plans.empty()) return std::numeric_limits<double>::infinity();
    cost *= offer.plans.front().cost;
  }
  return cost;
}

void check_use(const View& weights, const Use& use) {
  if (std::ranges::count(all_types, use.activations) == 0 || use.activations == Type::i32) {
    const auto number = static_cast<int>(use.activations);
    throw Error(Status::invalid_argument, formatted("activations: {} is not a type of A", number),
                "activations");
  }
  check_math(use.math);
  if (weights.type == Type::i32)
    refuse(Status::invalid_argument, weights, "its type is i32, but integer weights are i8");
  if (has_blocks(weights.type) && !weights.layout.empty() &&
      !weights.transposed().has_blocks_in_rows()) {
    refuse(Status::invalid_stride, weights,
           formatted("blocks of {} must run down its columns; weights of n x k are transposed to "
                     "make B",
                     name_of(weights.type)));
  }
}

}  // namespace

View best_view(const View& weights, const Use& use, const DeviceFacts& device) {
  const View along = in_lines(weights, true, device);
  // The kernels that decode want lines along k.
  const bool is_plain = use.activations == weights.type && !use.has_scales &&
                        std::ranges::count(input_types, weights.type) > 0;
  if (!is_plain) return along;
  std::vector views{along, in_lines(weights, false, device)};
  // Intel's cores multiply padded lines where they lie at least as fast as panels.
  if (device.kind == DeviceKind::cpu && is_amd_cpu(device) && fits_panels(weights.type))
    views.push_back(as_panels(weights));
  std::vector<double> costs;
  costs.reserve(views.size());
  for (const View& view : views) costs.push_back(cost_with(view, use, device));
  return views[std::ranges::min_element(costs) - costs.begin()];
}

Room make_room_for(const View& weights, const Use& use, const runtime::Runtime& runtime) {
  const DeviceFacts& device = runtime.facts;
  runtime::check_layout(weights);
  check_use(weights, use);
  check_support(weights.type, device);
  const Layout& given = weights.layout;
  if (!given.empty()) runtime::locate(weights, runtime::Access::read, runtime.context);

  const auto check_room = [&](double bytes) {
    if (bytes <= static_cast<double>(device.max_allocation)) return;
    refuse(Status::out_of_resources, weights,
           formatted("its copy needs {:.0f} bytes, but a buffer of this device has at most {}",
                     bytes, device.max_allocation));
  };
  // Strides of 0 let a small buffer hold a view of any size.
  const Format format = format_of(weights.type);
  const auto real = [](Index extent) { return static_cast<double>(std::max<Index>(extent, 1)); };
  check_room(real(given.rows) * real(given.cols) * real(given.batch) * format.block_bytes /
             format.block_length);
  View copy = best_view(weights, use, device);
  const Index bytes =
      format.bytes(std::max<Index>(copy.layout.batch * copy.layout.batch_stride, 1));
  check_room(static_cast<double>(bytes));
  cl::Buffer buffer = runtime::make_buffer(runtime.context, device.kind == DeviceKind::cpu,
                                           static_cast<std::size_t>(bytes));
  copy.buffer = buffer();
  return {std::move(buffer), copy};
}

void prepare(runtime::StepList& list, const View& weights, const View& copy) {
  if (copy.layout.empty()) return;
  const auto lines_of = [&](const View& view) {
    const View lines = copy.layout.row_stride == 1 ? view.transposed() : view;
    return has_blocks(view.type) ? lines.stored() : lines;
  };
  arrange(list, lines_of(weights), lines_of(copy));
}

}  // namespace clgemm::engine
