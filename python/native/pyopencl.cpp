#include "pyopencl.hpp"

#include "address.hpp"
#include "attribute.hpp"

#include <clgemm/types.hpp>

#include <algorithm>

namespace clgemm::python {
namespace {

template <class Handle>
Handle handle_in(nb::handle object) {
  static const Attribute int_ptr("int_ptr");
  return pointer_at<Handle>(nb::cast<std::uintptr_t>(int_ptr(object)));
}

bool holds(const std::vector<nb::object>& objects, nb::handle wanted) {
  return std::ranges::any_of(objects, [&](const nb::object& each) { return each.is(wanted); });
}

/// The GIL guards these, and they last as long as the process.
struct EventClasses {
  nb::handle from_int_ptr, nanny;
};

const EventClasses& event_classes() {
  static EventClasses classes;
  if (!classes.nanny) {
    const nb::module_ module = nb::module_::import_("pyopencl");
    classes = {nb::object(module.attr("Event").attr("from_int_ptr")).release(),
               nb::object(module.attr("NannyEvent")).release()};
  }
  return classes;
}

}  // namespace

View on_device(const View& layout, nb::handle array) {
  static const Attribute base_data("base_data"), offset("offset");
  const nb::object data = base_data(array);
  cl_mem buffer = nullptr;
  try {
    if (!data.is_none()) buffer = handle_in<cl_mem>(data);
  } catch (const nb::python_error&) {
    throw Error(
        Status::invalid_buffer,
        layout.name + ": its memory is not a buffer; shared virtual memory is not supported",
        layout.name);
  }
  return layout.at(buffer, nb::cast<Index>(offset(array)));
}

void EventLists::add_array(nb::handle array) {
  static const Attribute events("events");
  const auto list = nb::cast<nb::list>(events(array));
  if (holds(lists_, list)) return;  // Views of one array share a list.
  lists_.push_back(list);
  for (const nb::handle event : list) add_event(event);
}

void EventLists::add_event(nb::handle event) {
  if (!holds(events_, event)) events_.push_back(nb::borrow(event));
}

std::vector<cl_event> EventLists::to_wait_for() const {
  std::vector<cl_event> all(events_.size());
  std::ranges::transform(events_, all.begin(), handle_in<cl_event>);
  return all;
}

nb::object EventLists::replace_by(cl_event done) {
  const EventClasses& classes = event_classes();
  nb::object event = classes.from_int_ptr(address_of(done), false);
  // One that guards the host's memory waits when it is dropped.
  std::erase_if(events_, [&](const nb::object& earlier) {
    return earlier.type().is(classes.nanny) &&
           nb::cast<int>(earlier.attr("command_execution_status")) > CL_COMPLETE;
  });
  for (const nb::object& each : lists_) {
    auto list = nb::borrow<nb::list>(each);
    list.append(event);
    for (std::size_t i = list.size(); i-- > 0;) {
      if (holds(events_, list[i])) nb::del(list[i]);
    }
  }
  return event;
}

}  // namespace clgemm::python
