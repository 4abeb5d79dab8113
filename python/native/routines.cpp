// Each routine takes from Python what its C function takes; see reader.hpp.
#include "call.hpp"
#include "prepared.hpp"
#include "pyopencl.hpp"
#include "reader.hpp"

#include <nanobind/stl/string.h>

#include <deque>

namespace clgemm::python {
namespace {

/// Adds arrays to a call: PyOpenCL's, with their events, if there are `lists`, or else NumPy's.
struct Placer {
  Call& call;
  EventLists* lists;

  const clgemm_matrix* operator()(const View& layout, nb::handle array) const {
    if (lists != nullptr) {
      lists->add_array(array);
    } else if (!layout.is_prepared) {
      return call.add(layout, host_memory_of(array));
    }
    return call.add(on_device(layout, array));
  }
};

template <class Parameter>
Parameter read(Reader& reader, const Call& call) {
  if constexpr (std::is_same_v<Parameter, const clgemm_blas_options*>) {
    return call.options();
  } else {
    return reader.read<Parameter>();
  }
}

/// With `events`, the call follows them too, and returns its own. With None, it completes.
template <class... Parameters>
nb::object bound(clgemm_status (*routine)(clgemm_handle, Parameters...)) {
  const auto run = [routine](const nb::capsule& capsule, const nb::tuple& arguments,
                             std::string plan, clgemm_f32_math math,
                             nb::handle events) -> nb::object {
    const Queue& queue = queue_in(capsule);
    Call call(queue, std::move(plan), math);
    EventLists lists;
    const Placer placer{call, events.is_none() ? nullptr : &lists};
    Reader reader(arguments, placer, queue.one());
    // Braces read the arguments from first to last.
    const std::tuple<clgemm_handle, std::decay_t<Parameters>...> values{
        queue.handle.get(), read<std::decay_t<Parameters>>(reader, call)...};
    const auto apply = [&] { return std::apply(routine, values); };
    if (events.is_none()) {
      without_gil([&] {
        if constexpr ((std::is_same_v<Parameters, const Gemm&> || ...)) {
          if (call.complete_in_tiles(std::get<Gemm>(values))) return;
        }
        call.complete(apply);
      });
      return nb::none();
    }
    for (const nb::handle event : events) lists.add_event(event);
    call.wait_for(lists.to_wait_for());
    return lists.replace_by(without_gil([&] { return call.enqueue(apply); }));
  };
  using nb::arg;
  return nb::cpp_function(run, arg(), arg(), arg(), arg(), arg().none());
}

/// The arguments, whether they are NumPy's, the plan and the math mode.
using Foreseen = std::tuple<nb::tuple, bool, std::string, clgemm_f32_math>;

/// A product that is not to run. For a batch that takes several calls, it is the first.
class ImaginedGemm {
 public:
  ImaginedGemm(const Queue& queue, const Foreseen& foreseen)
      : call_(queue, std::get<std::string>(foreseen), std::get<clgemm_f32_math>(foreseen)) {
    EventLists ignored;
    const Placer placer{call_, std::get<bool>(foreseen) ? nullptr : &ignored};
    const Gemm gemm = Reader(std::get<nb::tuple>(foreseen), placer, queue.one()).read<Gemm>();
    call_.imagine();
    GemmArguments& all = arguments_.emplace(gemm, *call_.options());
    all.stack_rows();
    as_c = {all.alpha, &all.a, &all.b, all.beta, &all.c, &all.options};
  }

  clgemm_gemm_call as_c;

 private:
  Call call_;
  std::optional<GemmArguments> arguments_;
};

const char* explain(const nb::capsule& capsule, const Foreseen& foreseen) {
  const Queue& queue = queue_in(capsule);
  const ImaginedGemm gemm(queue, foreseen);
  const clgemm_gemm_call& it = gemm.as_c;
  const char* json = nullptr;
  detail::check(without_gil([&] {
    return clgemm_explain_gemm(queue.handle.get(), it.alpha, it.a, it.b, it.beta, it.c, it.options,
                               &json);
  }));
  return json;
}

void build_ahead(const nb::capsule& capsule, const std::vector<Foreseen>& all) {
  const Queue& queue = queue_in(capsule);
  std::deque<ImaginedGemm> products;
  std::vector<clgemm_gemm_call> calls;
  calls.reserve(all.size());
  for (const Foreseen& each : all) calls.push_back(products.emplace_back(queue, each).as_c);
  detail::check(without_gil(
      [&] { return clgemm_build_ahead(queue.handle.get(), calls.size(), calls.data()); }));
}

}  // namespace

void bind_routines(nb::module_& module) {
  nb::dict routines;
  routines["gemm"] = bound(gemm);
  routines["convert"] = bound(convert);
  routines["prepare"] = bound(prepare);
  routines["gemm_list"] = bound(gemm_list);
  routines["axpy_list"] = bound(axpy_list);
  routines["iamax"] = bound(search<clgemm_iamax>);
  routines["iamin"] = bound(search<clgemm_iamin>);
  routines["imax"] = bound(search<clgemm_imax>);
  routines["imin"] = bound(search<clgemm_imin>);
#define BIND(name) routines[#name] = bound(clgemm_##name)
  BIND(swap), BIND(scal), BIND(copy), BIND(axpy), BIND(had);
  BIND(rot), BIND(rotg), BIND(rotm), BIND(rotmg);
  BIND(dot), BIND(sum), BIND(asum), BIND(nrm2);
  BIND(gemv), BIND(symv), BIND(hemv), BIND(trmv), BIND(trsv);
  BIND(ger), BIND(syr), BIND(her), BIND(syr2), BIND(her2);
  BIND(symm), BIND(hemm), BIND(syrk), BIND(herk), BIND(syr2k), BIND(her2k), BIND(trmm), BIND(trsm);
  BIND(omatcopy), BIND(im2col), BIND(col2im), BIND(convgemm);
#undef BIND
  module.attr("routines") = routines;
  module.def("explain", explain);
  module.def("build_ahead", build_ahead);
}

}  // namespace clgemm::python
