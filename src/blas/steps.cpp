#include "blas/steps.hpp"

#include "core/text.hpp"
#include "gemm/plan_name.hpp"
#include "gemm/planner.hpp"

#include <bit>
#include <utility>

namespace clgemm::blas {
namespace {

/// To make and free a buffer takes a GPU as long as thousands of small entries of a list do.
constexpr std::size_t kept_list_bytes = 1 << 20;

/// Writes a copy of `bytes`, which lives until the queue has taken it.
void write_soon(const cl::CommandQueue& queue, const cl::Buffer& to,
                std::span<const std::byte> bytes) {
  using Copy = std::vector<std::byte>;
  auto copy = std::make_unique<Copy>(bytes.begin(), bytes.end());
  cl::Event written;
  queue.enqueueWriteBuffer(to, CL_FALSE, 0, copy->size(), copy->data(), nullptr, &written);
  written.setCallback(
      CL_COMPLETE, [](cl_event, cl_int, void* data) { delete static_cast<Copy*>(data); },
      copy.release());
}

bool names_a_style(std::string_view plan) { return plan == "threads" || plan == "groups"; }

/// A forced plan of GEMM brings the style that suits its family.
Style first_style(std::string_view plan, const DeviceFacts& device) {
  if (plan.empty()) return device.kind == DeviceKind::cpu ? Style::threads : Style::groups;
  if (names_a_style(plan)) return plan == "threads" ? Style::threads : Style::groups;
  try {
    return engine::is_for_cpus(engine::PlanName::parse(plan).family) ? Style::threads
                                                                     : Style::groups;
  } catch (const Error& error) {
    throw Error(error.status(),
                formatted("{}; this routine also takes threads and groups", error.what()));
  }
}

void check_launch(const char* kernel, const Grid& grid, Index local_bytes,
                  const DeviceFacts& device) {
  if (const engine::Reason reason = engine::unless_launchable(grid, local_bytes, device))
    throw Error(Status::unsupported, formatted("the kernel {} cannot run: {}", kernel, *reason));
}

}  // namespace

std::string Steps::run(Workshop& workshop, const Request& request,
                       const std::function<void(Steps&)>& routine) {
  for (Style style = first_style(request.plan, workshop.runtime.facts);; style = Style::threads) {
    Steps steps(workshop, request, style);
    const auto give_up = [&](const Error& error) {
      if (steps.wrote_) {
        throw Error(error.status(), formatted("{}; the output may be partly written", error.what()),
                    {}, error.opencl_code());
      }
      const Status status = error.status();
      const bool kernels_fault = status == Status::unsupported || status == Status::build_failed ||
                                 status == Status::out_of_resources;
      if (!kernels_fault || style == Style::threads || !request.plan.empty()) throw error;
    };
    try {
      routine(steps);
      return steps.finish();
    } catch (const engine::Aborted&) {
      throw;
    } catch (const Error& error) {
      give_up(error);
    } catch (const cl::Error& cause) {
      give_up(runtime::to_error(cause));
    }
  }
}

Steps::~Steps() {
  if (workspace_.buffer() == nullptr) return;
  runtime::Runtime& runtime = workshop_.runtime;
  const std::scoped_lock lock(runtime.mutex);
  runtime.scratch.take_back(workspace_, runtime.out_of_order ? last_() : nullptr);
}

Index Steps::group_size(Index wanted) const {
  if (style_ == Style::threads) return 1;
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
    const runtime::Placement placement = runtime::locate(view, access, workshop_.runtime.context);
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

Index Steps::workspace_limit() const {
  const std::scoped_lock lock(workshop_.runtime.mutex);
  return workshop_.runtime.scratch.loan_limit();
}

const Loan& Steps::borrow(Index bytes, bool shared) {
  if (workspace_.buffer() != nullptr)
    throw Error(Status::internal_error, "a call has one workspace");
  runtime::Runtime& runtime = workshop_.runtime;
  std::unique_lock turn(runtime.scratch_turn);
  const std::scoped_lock lock(runtime.mutex);
  workspace_ = runtime.scratch.lend(bytes, shared, request_.events.wait_for);
  if (workspace_.buffer() != nullptr) turn_ = std::move(turn), workspace_bytes_ = bytes;
  return workspace_;
}

cl_mem Steps::upload(std::span<const std::byte> bytes) {
  runtime::Runtime& runtime = workshop_.runtime;
  if (runtime.out_of_order || bytes.size() > kept_list_bytes) {
    return uploads_.emplace_back(runtime.context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                                 bytes.size(), const_cast<std::byte*>(bytes.data()))();
  }
  if (!turn_) turn_ = std::unique_lock(runtime.scratch_turn);
  if (workshop_.list() == nullptr)
    workshop_.list = cl::Buffer(runtime.context, CL_MEM_READ_ONLY, kept_list_bytes);
  write_soon(runtime.queue, workshop_.list, bytes);
  return workshop_.list();
}

void Steps::gemm(Scalar alpha, const View& a, const View& b, Scalar beta, const View& c) {
  std::string ran;
  step({c.buffer}, [&](const runtime::Events& events) {
    workshop_.engine.gemm(
        {.alpha = alpha, .a = a, .b = b, .beta = beta, .c = c, .math = request_.math},
        names_a_style(request_.plan) ? "" : request_.plan, events, ran, workspace_bytes_);
  });
  const double work = static_cast<double>(c.layout.batch * c.layout.rows * c.layout.cols) *
                      static_cast<double>(a.layout.cols);
  if (work >= gemm_work_) gemm_work_ = work, gemm_plan_ = std::move(ran);
}

const cl::Kernel& Steps::find_kernel(const ProgramSource& source, const char* name,
                                     const Grid& grid) {
  runtime::Runtime& runtime = workshop_.runtime;
  check_launch(name, grid, 0, device());

  std::pair<ProgramSource, std::string_view> key{source, name};
  std::unique_lock lock(runtime.mutex);
  if (const auto known = workshop_.kernels.find(key); known != workshop_.kernels.end())
    return known->second;
  lock.unlock();

  const cl::Program program =
      runtime.programs.get({.configuration = name, .source = source.text()});
  cl::Kernel kernel(program, name);
  DeviceFacts limits = device();
  limits.max_group_size =
      static_cast<Index>(kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(runtime.device));
  check_launch(
      name, grid,
      static_cast<Index>(kernel.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(runtime.device)),
      limits);
  lock.lock();
  return workshop_.kernels.emplace(std::move(key), std::move(kernel)).first->second;
}

void Steps::step(std::initializer_list<cl_mem> touched,
                 const std::function<void(const runtime::Events&)>& enqueue) {
  const runtime::Events& callers = request_.events;
  const bool ordered = !workshop_.runtime.out_of_order;
  cl::Event done, started;
  runtime::Events events{.done = !ordered || callers.done != nullptr ? &done() : nullptr};
  if (!begun_) {
    events.wait_for = callers.wait_for;
    events.started = callers.started != nullptr ? &started() : nullptr;
  } else if (!ordered) {
    events.wait_for = {&last_(), 1};
  }
  enqueue(events);
  if (!std::exchange(begun_, true)) first_ = std::move(started);
  last_ = std::move(done);
  wrote_ = wrote_ || std::ranges::any_of(claims_, [&](const Claim& claim) {
             return claim.access != Access::read && std::ranges::count(touched, claim.buffer) > 0;
           });
}

std::string Steps::finish() {
  const runtime::Events& callers = request_.events;
  if (!begun_) {
    runtime::Chain chain(workshop_.runtime.queue, callers);
    chain.mark(workshop_.runtime.out_of_order);
    chain.hand_over();
    return "none";
  }
  cl::Event done = last_;
  if (callers.started != nullptr) *callers.started = std::exchange(first_(), nullptr);
  if (callers.done != nullptr) *callers.done = std::exchange(done(), nullptr);
  return !gemm_plan_.empty() ? gemm_plan_ : style_ == Style::threads ? "threads" : "groups";
}

}  // namespace clgemm::blas
