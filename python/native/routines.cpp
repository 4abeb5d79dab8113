// Each routine takes from Python what its C function takes, in the same order.
#include "adapters.hpp"
#include "address.hpp"
#include "call.hpp"
#include "module.hpp"

#include <nanobind/stl/array.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

namespace clgemm::python {
namespace {

class Reader {
 public:
  Reader(Call& call, const nb::list& arguments) : call_(call), arguments_(arguments) {}

  template <class Parameter>
  Parameter read() {
    using std::is_same_v;
    if constexpr (is_same_v<Parameter, const clgemm_blas_options*>) {
      return call_.options();
    } else if constexpr (is_same_v<Parameter, const clgemm_matrix*>) {
      const View* view = next<const View*>();
      return view != nullptr ? call_.add(*view) : nullptr;
    } else if constexpr (is_same_v<Parameter, Stack>) {
      const View* view = next<const View*>();
      return {view->first, view->batch.at(0).stride};
    } else if constexpr (is_same_v<Parameter, const clgemm_window*>) {
      window_ = to_c(next<Window>());
      return &window_;
    } else if constexpr (is_same_v<Parameter, clgemm_scalar>) {
      return detail::to_c(next<Scalar>());
    } else {
      return next<Parameter>();
    }
  }

 private:
  template <class Value>
  Value next() {
    return nb::cast<Value>(arguments_[position_++]);
  }

  Call& call_;
  const nb::list& arguments_;
  std::size_t position_ = 0;
  clgemm_window window_{};
};

/// With `events`, the call follows them and returns its own. With None, it completes.
template <class... Parameters>
nb::object bound(clgemm_status (*routine)(clgemm_handle, Parameters...)) {
  const auto run = [routine](const nb::capsule& capsule, const nb::list& arguments,
                             std::string plan, clgemm_f32_math math, nb::handle events) {
    const Queue& queue = queue_in(capsule);
    Call call(queue, std::move(plan), math);
    Reader reader(call, arguments);
    // Braces read the arguments from first to last.
    const std::tuple<clgemm_handle, std::decay_t<Parameters>...> values{
        queue.handle.get(), reader.read<std::decay_t<Parameters>>()...};
    const auto apply = [&] { return std::apply(routine, values); };
    if (events.is_none()) {
      without_gil([&] { call.complete(apply); });
      return address_of(nullptr);
    }
    for (const nb::handle event : events)
      call.wait_for(pointer_at<cl_event>(nb::cast<std::uintptr_t>(event.attr("int_ptr"))));
    return address_of(without_gil([&] { return call.enqueue(apply); }));
  };
  using nb::arg;
  return nb::cpp_function(run, arg(), arg(), arg(), arg(), arg().none());
}

}  // namespace

void bind_routines(nb::module_& module) {
  nb::dict routines;
  routines["gemm"] = bound(gemm);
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
}

}  // namespace clgemm::python
