#include "host/dispatch.hpp"

#include "core/environment.hpp"
#include "core/text.hpp"
#include "host/device.hpp"
#include "host/placement.hpp"

#include <span>

namespace clgemm::host {
namespace {

/// The reference CBLAS calls the Fortran names, and so comes back here.
thread_local bool inside_system = false;

struct InsideSystem {
  InsideSystem() { inside_system = true; }
  InsideSystem(const InsideSystem&) = delete;
  ~InsideSystem() { inside_system = false; }
};

/// BLAS has no status, and to return would leave the program with a wrong result.
[[noreturn]] void stop(Interface interface, const Arguments& arguments, std::string_view trouble) {
  print_line(formatted("clgemm: {} {}, and no other BLAS was found; install one as libblas.so.3",
                       symbol_of(interface, arguments.routine, arguments.type), trouble));
  std::exit(EXIT_FAILURE);
}

bool finish_on_system(const Tiling& tiling, std::size_t done) {
  for (const Tile tile : std::span(tiling.tiles()).subspan(done)) {
    for (const Call& step : tiling.steps(tile))
      if (!run_on_system(step)) return false;
  }
  return true;
}

}  // namespace

void dispatch(Interface interface, const Arguments& arguments,
              const std::function<void(void*)>& forward) {
  void* original = system_function(interface, arguments.routine, arguments.type);
  // Errors are for the system's BLAS to report, in the way that the program expects.
  const std::optional<Call> call = inside_system ? std::nullopt : to_call(arguments);
  if (!call) {
    if (original == nullptr) stop(interface, arguments, "has an illegal argument");
    return forward(original);
  }

  const Settings& given = settings();
  const bool has_system = original != nullptr || system_function(Interface::fortran, call->routine,
                                                                 call->c.type) != nullptr;
  std::optional<Remainder> rest = Remainder{"small"};
  if (!has_system || is_worth_sending(*call, given)) {
    if (!call->changes_c()) {
      if (given.log_calls) print_line(describe(*call) + " plan=none");
      return;
    }
    rest = run_on_device(*call, !has_system || given.threshold);
    if (!rest) return;
  }

  if (given.log_calls)
    print_line(formatted("{} plan=system reason={}{}", describe(*call), rest->reason,
                         rest->done == 0 ? "" : formatted(" tiles_done={}", rest->done)));
  const InsideSystem mark;
  if (rest->done == 0 && original != nullptr) return forward(original);
  if (!(rest->done == 0 ? run_on_system(*call) : finish_on_system(*rest->tiling, rest->done)))
    stop(interface, arguments, formatted("cannot run on a device ({})", rest->reason));
}

}  // namespace clgemm::host
