// What the parts of clgemm._native share. _native.pyi describes the module.
#pragma once

#include <nanobind/nanobind.h>

namespace clgemm::python {

namespace nb = nanobind;

struct Queue;

template <class Work>
auto without_gil(Work work) {
  const nb::gil_scoped_release released;
  return work();
}

const Queue& queue_in(const nb::capsule& capsule);

void bind_check(nb::module_& module);
void bind_devices(nb::module_& module);
void bind_dlpack(nb::module_& module);
void bind_prepared(nb::module_& module);
void bind_queues(nb::module_& module);
void bind_routines(nb::module_& module);
void bind_signatures(nb::module_& module);

}  // namespace clgemm::python
