// What a call needs of PyOpenCL's arrays: their buffers, and their lists of events.
#pragma once

#include "module.hpp"
#include "view.hpp"

#include <vector>

namespace clgemm::python {

/// `layout` in the array's buffer.
View on_device(const View& layout, nb::handle array);

class EventLists {
 public:
  void add_array(nb::handle array);
  void add_event(nb::handle event);

  std::vector<cl_event> to_wait_for() const;

  /// Takes over the call's event, and leaves it in each list in the place of those that it follows.
  /// Array.add_event would let them pile up, and then wait for them.
  nb::object replace_by(cl_event done);

 private:
  std::vector<nb::object> lists_, events_;
};

}  // namespace clgemm::python
