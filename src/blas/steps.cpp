#include "blas/steps.hpp"

#include "blas/trial.hpp"
#include "core/text.hpp"
#include "gemm/plan_name.hpp"

#include <algorithm>
#include <bit>

namespace clgemm::blas {
namespace {

/// In the order of Style.
constexpr std::array<std::string_view, 4> style_names{"relay", "groups", "threads", "unoptimised"};

std::optional<Style> style_named(std::string_view plan) {
  const auto* name = std::ranges::find(style_names, plan);
  if (name == style_names.end()) return std::nullopt;
  return static_cast<Style>(name - style_names.begin());
}

/// Threads keep vectors in private memory. For those, zink makes invalid SPIR-V, reports a good
/// build, and crashes at the launch.
bool takes_threads(const DeviceFacts& device) { return !device.is_zink(); }

/// OpenCL does not promise that a work-group goes on while another waits, nor that they see each
/// other's writes. NVIDIA's driver does, and so do a CPU's threads.
bool takes_relay(const DeviceFacts& device) {
  return device.sm_version > 0 || (device.kind == DeviceKind::cpu && !device.is_mesa());
}

/// A forced plan of GEMM brings the style that suits its family.
Style first_style(std::string_view plan, const DeviceFacts& device) {
  if (plan.empty()) {
    if (device.kind == DeviceKind::cpu) return Style::threads;
    return takes_relay(device) ? Style::relay : Style::groups;
  }
  if (const std::optional<Style> style = style_named(plan)) return *style;
  try {
    const engine::Tier tier = engine::family_named(engine::PlanName::parse(plan).family).tier;
    return tier == engine::Tier::cpu ? Style::threads : Style::groups;
  } catch (const Error& error) {
    throw Error(error.status(),
                formatted("{}; this routine also takes relay, groups, threads and unoptimised",
                          error.what()));
  }
}

/// The style that may get round a failure.
std::optional<Style> fallback(Style style, Status failure) {
  const bool miscompiled = failure == Status::build_failed;
  const bool too_large = failure == Status::unsupported || failure == Status::out_of_resources;
  if (style == Style::relay && (miscompiled || too_large)) return Style::groups;
  if (style == Style::groups && (miscompiled || too_large)) return Style::threads;
  if (style == Style::threads && miscompiled) return Style::unoptimised;
  return std::nullopt;
}

void check_launch(const char* kernel, const Grid& grid, Index local_bytes,
                  const DeviceFacts& device) {
  if (const engine::Reason reason = engine::unless_launchable(grid, local_bytes, device))
    throw Error(Status::unsupported, formatted("the kernel {} cannot run: {}", kernel, *reason));
}

}  // namespace

std::string Steps::list(runtime::StepList& list, engine::Engine& engine, const Request& request,
                        const std::function<void(Steps&)>& routine) {
  for (Style style = first_style(request.plan, list.device());;) {
    if (style == Style::relay && !takes_relay(list.device()))
      throw Error(Status::unsupported, "this runtime's work-groups cannot wait for each other");
    if (style > Style::groups && !takes_threads(list.device()))
      throw Error(Status::unsupported, "Mesa's zink cannot run the routines' kernels for CPUs");
    try {
      Steps steps(list, engine, request, style);
      routine(steps);
      if (list.empty()) return "none";
      if (!steps.gemm_plan_.empty()) return steps.gemm_plan_;
      if (style == Style::relay && !steps.relays_) style = Style::groups;
      return std::string(style_names.at(static_cast<std::size_t>(style)));
    } catch (const Error& error) {
      const std::optional<Style> next = fallback(style, error.status());
      if (!next || !request.plan.empty() || !takes_threads(list.device())) throw;
      style = *next;
      list.clear();
    }
  }
}

Index Steps::group_size(Index wanted) const {
  if (in_threads()) return 1;
  const Index most = std::min({wanted, device().max_group_size, device().max_group_extents[0]});
  return static_cast<Index>(std::bit_floor<std::uint64_t>(most));
}

Grid Steps::grid(Index jobs, Index items, Index turns) const {
  const Index groups = device().needs_widest_grid_first ? device().compute_units : jobs;
  if (device().loop_limit != 0 && turns > device().loop_limit) {
    throw Error(Status::unsupported,
                formatted("the runtime cuts loops short after {} turns, too few for this call",
                          device().loop_limit));
  }
  return {{groups, 1, 1}, {items, 1, 1}};
}

void Steps::claim(std::initializer_list<Use> uses) {
  std::vector<const View*> views;
  views.reserve(uses.size());
  claims_.reserve(uses.size());
  for (const auto& [view, access] : uses) {
    if (view.layout.empty()) continue;
    engine::check_support(view.type, device());
    const runtime::Placement placement = runtime::locate(view, access, context());
    if (access != Access::read) runtime::check_output(view);
    for (std::size_t i = 0; i < views.size(); ++i) {
      if (access != Access::read) {
        runtime::check_apart(view, placement, *views[i], claims_[i].placement);
      } else if (claims_[i].access != Access::read) {
        runtime::check_apart(*views[i], claims_[i].placement, view, placement);
      }
    }
    views.push_back(&view);
    claims_.push_back({view.buffer, access, placement});
  }
}

bool Steps::aligns(cl_mem buffer, Index bytes) const {
  const auto claim = std::ranges::find(claims_, buffer, &Claim::buffer);
  return claim == claims_.end() || claim->placement.aligns(0, bytes);
}

cl_mem Steps::workspace(Index bytes) {
  if (workspace_bytes_ > 0) throw Error(Status::internal_error, "a call has one workspace");
  if (bytes > workspace_limit() || list_.why_no_room(bytes)) return nullptr;
  workspace_bytes_ = bytes;
  list_.use_scratch(bytes);
  return runtime::scratch_buffer();
}

void Steps::start_relay(Index bytes) {
  relays_ = true;
  list_.zero_scratch(0, bytes);
}

void Steps::launch(ProgramSource source, const char* name, const Grid& grid,
                   const runtime::Arguments& arguments, const std::function<void(Trial&)>& proof) {
  const auto on_steps = [&](runtime::Trial& data) {
    Steps steps(data, engine_, request_, style_);
    Trial trial(data, steps);
    proof(trial);
  };
  launch({{name, std::move(source)}, {.own = on_steps}}, name, grid, arguments);
}

void Steps::launch(engine::Program program, const char* name, const Grid& grid,
                   const runtime::Arguments& arguments) {
  check_launch(name, grid, 0, device());
  if (style_ == Style::unoptimised) program.source.add_option("-cl-opt-disable");
  const runtime::Kernel& kernel = list_.kernel(program, name, grid, program.proof.own);
  check_launch(name, grid, kernel.local_bytes, device());
  const bool writes_output = std::ranges::any_of(claims_, [&](const Claim& claim) {
    return claim.access != Access::read &&
           std::ranges::count(arguments.buffers(), claim.buffer) > 0;
  });
  list_.launch(kernel, grid, arguments, writes_output);
}

void Steps::gemm(engine::Operands product) {
  product.math = request_.math;
  const auto plan = engine_.gemm(list_, product, style_named(request_.plan) ? "" : request_.plan,
                                 workspace_bytes_);
  const Layout& c = product.c.layout;
  const double work =
      static_cast<double>(c.batch * c.rows * c.cols) * static_cast<double>(product.a.layout.cols);
  if (plan != nullptr && work >= gemm_work_) gemm_work_ = work, gemm_plan_ = plan->name;
}

bool Steps::gemm_takes(engine::Batches batches) const {
  if (request_.plan.empty() || style_named(request_.plan)) return true;
  const engine::PlanName name = engine::PlanName::parse(request_.plan);
  // A taper rules out some values of the parameters.
  return engine::family_named(name.family).batches >= batches &&
         (batches < engine::Batches::tapered_too || name.settings.empty());
}

}  // namespace clgemm::blas
