// Each routine takes from Python what its C function takes, in the same order.
#include "adapters.hpp"
#include "address.hpp"
#include "arrays.hpp"
#include "call.hpp"
#include "gemm.hpp"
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
  Reader(Call& call, nb::handle arguments, bool on_host)
      : call_(call), arguments_(arguments), on_host_(on_host) {}

  template <class Parameter>
  Parameter read() {
    using std::is_same_v;
    if constexpr (is_same_v<Parameter, const clgemm_blas_options*>) {
      return call_.options();
    } else if constexpr (is_same_v<Parameter, const clgemm_matrix*>) {
      return matrix();
    } else if constexpr (is_same_v<Parameter, Gemm>) {
      return product();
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

  const clgemm_matrix* matrix() {
    const nb::object operand = arguments_[position_++];
    if (operand.is_none()) return nullptr;
    return on_host_ ? call_.add(layout_of(operand), host_memory_of(operand))
                    : call_.add(on_device(operand));
  }

  // Braces read the arguments from first to last.
  Gemm product() {
    Gemm gemm{read<clgemm_scalar>(),    matrix(), matrix(),
              read<clgemm_scalar>(),    matrix(), matrix(),
              next<clgemm_activation>()};
    gemm.one = call_.queue().one();
    if (position_ == nb::len(arguments_)) return gemm;
    for (clgemm_scales* scales : {&gemm.a_scales, &gemm.b_scales})
      *scales = {matrix(), next<Index>(), next<Index>()};
    for (auto* extra : {&gemm.gate, &gemm.residual, &gemm.pre_activation, &gemm.group_offsets})
      *extra = matrix();
    return gemm;
  }

  Call& call_;
  nb::handle arguments_;
  bool on_host_;
  std::size_t position_ = 0;
  clgemm_window window_{};
};

/// With `events`, the call follows them and returns its own. With None, it completes.
template <class... Parameters>
nb::object bound(clgemm_status (*routine)(clgemm_handle, Parameters...)) {
  const auto run = [routine](const nb::capsule& capsule, nb::handle arguments, std::string plan,
                             clgemm_f32_math math, nb::handle events) {
    const Queue& queue = queue_in(capsule);
    Call call(queue, std::move(plan), math);
    Reader reader(call, arguments, events.is_none());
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

const char* explain(const nb::capsule& capsule, nb::handle arguments, bool on_host,
                    std::string plan, clgemm_f32_math math) {
  Call call(queue_in(capsule), std::move(plan), math);
  const Gemm gemm = Reader(call, arguments, on_host).read<Gemm>();
  const char* json = nullptr;
  without_gil([&] {
    call.describe(
        [&] { return explain_gemm(call.queue().handle.get(), gemm, call.options(), &json); });
  });
  return json;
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
  module.def("explain", explain);
}

}  // namespace clgemm::python
