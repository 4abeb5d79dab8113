#include "api/routine.hpp"

#include "core/log.hpp"
#include "core/text.hpp"

namespace clgemm::api {
namespace {

std::string log_line(std::string_view name, std::vector<runtime::View> views,
                     std::string_view plan) {
  // The order in which a call's arguments are read is the compiler's choice.
  std::ranges::sort(views, {}, [](const auto& view) { return std::string_view(view.name); });
  const auto input = std::ranges::min_element(
      views, {}, [](const auto& view) { return view.name == std::string_view("result"); });
  std::string line = formatted("routine={} type={} plan={}", name, name_of(input->type), plan);
  Index batch = 0;
  for (const runtime::View& view : views) {
    line += formatted(" {}={}x{}", view.name, view.layout.rows, view.layout.cols);
    batch = std::max(batch, view.layout.batch);
  }
  return line + formatted(" batch={}", batch);
}

}  // namespace

clgemm_status run_routine(std::string_view name, clgemm_handle handle,
                          const clgemm_blas_options* options,
                          const std::function<void(blas::Steps&, Views&)>& body) noexcept {
  return guarded([&] {
    constexpr std::size_t first_size = offsetof(clgemm_blas_options, skip_nan);
    const auto given =
        read_options<first_size, first_size + sizeof(int64_t)>(options, "clgemm_blas_options");
    clgemm_handle_s& own = required(handle, "handle");
    const runtime::Settings& settings = own.runtime.settings;
    const runtime::Events events = read_events(given);
    const blas::Request request{read_plan(given), read_math(given, settings.f32_math),
                                given.index_base, given.skip_nan != 0};
    engine::check_math(request.math);
    Views views;
    std::string plan;
    own.executor.run(events, "the output", [&](runtime::StepList& list) {
      plan = blas::Steps::list(list, own.engine, request,
                               [&](blas::Steps& steps) { body(steps, views = {}); });
    });
    thread_texts().plan = plan;
    if (settings.log_calls) print_line(log_line(name, views.seen(), plan));
  });
}

}  // namespace clgemm::api
