#include "host/dispatch.hpp"

#include "host/device_part.hpp"
#include "host/gain.hpp"
#include "host/route.hpp"

#include <cinttypes>
#include <cstdlib>

namespace clgemm::host {
namespace {

/// BLAS has no status, and to return would leave the program with a wrong result.
[[noreturn]] void stop(Symbol symbol, const char* reason) {
  char trouble[64] = "has an illegal argument";
  if (reason != nullptr)
    std::snprintf(trouble, sizeof trouble, "cannot run on a device (%s)", reason);
  std::fprintf(stderr, "clgemm: %s %s, and no other BLAS was found; install one as libblas.so.3\n",
               symbol.name().data(), trouble);
  std::exit(EXIT_FAILURE);
}

/// Without a reason, there was nothing to do.
void log(const Call& call, Outcome outcome) {
  if (!settings().log_calls) return;
  char plan[96] = "none";
  if (outcome.reason != nullptr) {
    const int end = std::snprintf(plan, sizeof plan, "system reason=%s", outcome.reason);
    if (outcome.tiles_done > 0)
      std::snprintf(plan + end, sizeof plan - end, " tiles_done=%zu", outcome.tiles_done);
  }
  std::fprintf(stderr, "routine=%s type=%s m=%" PRId64 " n=%" PRId64 " k=%" PRId64 " plan=%s\n",
               name_of(call.routine).data(), clgemm::name_of(call.c.type).data(), call.c.rows,
               call.c.cols, call.depth(), plan);
}

}  // namespace

void dispatch(Symbol symbol, const void* caller, FunctionRef<Arguments(Width)> arguments,
              FunctionRef<void(void*)> forward) {
  const Route route(symbol, caller);
  // The lower halves are safe to read in either width. They decide only what is passed on as it is,
  // like an error, which is for that BLAS to report in the way that the program expects.
  std::optional<Call> call =
      InsideSystem::is_set() ? std::nullopt : to_call(arguments(Width::narrow));
  const bool has_system =
      route.function() != nullptr ||
      Route({Interface::fortran, symbol.routine, symbol.type}, caller).function() != nullptr;
  const bool is_wanted = call && (!has_system || is_worth_sending(*call, settings()));
  if (is_wanted && route.width() == Width::wide) call = to_call(arguments(Width::wide));
  if (!call) return route.function() != nullptr ? forward(route.function()) : stop(symbol, nullptr);

  Outcome outcome{is_wanted ? "width" : "small"};
  // A BLAS without CBLAS still has the Fortran names.
  const auto run_step = [&](const Call& step) {
    for (const Interface interface : {symbol.interface, Interface::fortran}) {
      if (void* function = Route({interface, step.routine, symbol.type}, caller).function())
        return run_on_system(function, interface, step);
    }
    stop(symbol, outcome.reason);
  };
  if (is_wanted && route.width() != Width::unknown) {
    if (!call->changes_c()) return log(*call, {});
    outcome.reason = "failure";  // For as long as `run_step` finishes the device's work.
    outcome = run_on_device(*call, !has_system || settings().threshold, run_step);
    if (outcome.reason == nullptr) return;
  }

  log(*call, outcome);
  if (outcome.tiles_done > 0) return;
  const InsideSystem mark;
  route.function() != nullptr ? forward(route.function()) : run_step(*call);
}

}  // namespace clgemm::host
