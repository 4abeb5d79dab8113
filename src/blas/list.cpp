#include "blas/list.hpp"

#include "blas/rules.hpp"
#include "core/text.hpp"

#include <set>

namespace clgemm::blas {
namespace {

using Place = ListOperand::Place;

/// An operand in all the entries that use it.
struct Copies {
  View view;
  std::vector<Place> places = {};  ///< By rising offset, once they have had to be compared.
  Place lowest = {}, highest = {};
  runtime::Placement placement = {};
  Index lead = 0;  ///< The elements that a copy has before its offset.

  View at(const Place& place) const {
    View moved = view;
    moved.layout.offset = place.offset;
    return moved;
  }
  View first() const { return places.empty() ? View{} : at(lowest); }
  Footprint footprint(const Place& place) const {
    return {at(place).layout, size_of(view.type), placement.origin};
  }
  Index first_byte(const Place& place) const {
    return placement.origin + (place.offset - lead) * size_of(view.type);
  }
  /// The bytes that a copy spans, but for its axes that step by a multiple of `period` bytes.
  Index span(std::optional<Index> period = {}) const {
    const Index size = size_of(view.type);
    const auto along = [&](Index extent, Index stride) {
      return period && stride * size % *period == 0 ? 0 : (extent - 1) * std::abs(stride) * size;
    };
    return size + along(view.layout.rows, view.layout.row_stride) +
           along(view.layout.cols, view.layout.col_stride);
  }
};

/// Throws unless the copy lies inside its buffer.
runtime::Placement locate(const Copies& copies, const Place& place, Access access,
                          const cl::Context& context) {
  try {
    return runtime::locate(copies.at(place), access, context);
  } catch (const Error& error) {
    throw in_entry(error, place.entry);
  }
}

Copies copies_of(ListOperand operand) {
  const View& view = operand.view;
  Copies copies{view};
  if (view.layout.batch != 1) {
    refuse(Status::invalid_shape, view,
           formatted("its batch is {}, but must be 1 in a list", view.layout.batch));
  }
  if (view.layout.empty() || operand.places.empty()) return copies;
  copies.places = std::move(operand.places);
  copies.lowest = copies.highest = copies.places.front();
  for (const Place& place : copies.places) {
    if (place.offset < copies.lowest.offset) copies.lowest = place;
    if (place.offset > copies.highest.offset) copies.highest = place;
  }
  for (Place* end : {&copies.lowest, &copies.highest}) {
    const Index given = end->offset;
    const bool overflows = __builtin_add_overflow(view.layout.offset, given, &end->offset);
    const std::optional<Reach> reach = overflows ? std::nullopt : reach_of(copies.at(*end).layout);
    if (!reach) {
      refuse(Status::invalid_shape, view,
             formatted("the offset {} of entry {} is too large for any memory", given, end->entry));
    }
    copies.lead = end->offset - reach->lowest;
  }
  for (Place& place : copies.places) place.offset += view.layout.offset;
  return copies;
}

/// The outputs that a probe may meet. Blocks of one matrix all lie within each other's reach, so
/// they are kept by their phase: where they start in a line of that matrix.
class Window {
 public:
  explicit Window(const Copies& outputs)
      : outputs_(outputs), period_(line_bytes(outputs.view)), span_(outputs.span()) {}

  /// Takes in the outputs that reach into these bytes, which must not move backwards.
  void slide(Index begin, Index end) {
    const std::size_t count = outputs_.places.size();
    for (; head_ < count && start(head_) < end; ++head_)
      phases_.emplace(phase(start(head_)), head_);
    for (; tail_ < head_ && start(tail_) + span_ <= begin; ++tail_)
      phases_.erase({phase(start(tail_)), tail_});
  }

  /// Visits those whose phases let them meet a copy of `probes` that starts at byte `begin`.
  void visit_near(const Copies& probes, Index begin,
                  const std::function<void(const Place&)>& visit) const {
    const Index width = outputs_.span(period_);
    const Index from = phase(begin - width + 1);
    const Index to = from + std::min(width + probes.span(period_) - 1, period_);
    for (const Index lap : {Index{0}, period_}) {
      for (auto near = phases_.lower_bound({from - lap, 0});
           near != phases_.end() && near->first < to - lap; ++near)
        visit(outputs_.places[near->second]);
    }
  }

 private:
  static Index line_bytes(const View& view) {
    const Layout line = view.layout.broadcast(view.layout.rows, view.layout.cols, 1);
    return std::max<Index>({std::abs(line.row_stride), std::abs(line.col_stride), 1}) *
           size_of(view.type);
  }
  Index start(std::size_t output) const { return outputs_.first_byte(outputs_.places[output]); }
  Index phase(Index byte) const { return (byte % period_ + period_) % period_; }

  const Copies& outputs_;
  Index period_, span_;
  std::size_t tail_ = 0, head_ = 0;
  std::set<std::pair<Index, std::size_t>> phases_;
};

/// Whether each copy ends before the next begins, as in most lists.
bool lie_in_turn(const Copies& copies) {
  const Index elements = copies.span() / size_of(copies.view.type);
  return std::ranges::adjacent_find(copies.places, [&](const Place& place, const Place& next) {
           return next.offset - place.offset < elements;
         }) == copies.places.end();
}

/// Like overlaps(), it refuses strides so tangled that they would take quadratic time. It sorts the
/// probes, so the outputs must be the first.
void check_apart(const Copies& outputs, Copies& probes) {
  if (outputs.places.empty() || outputs.placement.memory != probes.placement.memory) return;
  if (!std::ranges::is_sorted(probes.places, {}, &Place::offset))
    std::ranges::stable_sort(probes.places, {}, &Place::offset);
  if (&probes == &outputs && lie_in_turn(outputs)) return;
  Window window(outputs);
  Index patience = (1 << 22) + 16 * std::ssize(probes.places);
  for (const Place& probe : probes.places) {
    const Index begin = probes.first_byte(probe);
    window.slide(begin, begin + probes.span());
    window.visit_near(probes, begin, [&](const Place& output) {
      --patience;
      if (&output == &probe || !overlaps(outputs.footprint(output), probes.footprint(probe)))
        return;
      refuse(Status::overlap, outputs.view,
             formatted("in entry {} of the list it shares memory with {} of entry {}", output.entry,
                       probes.view.name, probe.entry));
    });
    if (patience >= 0) continue;
    refuse(Status::overlap, outputs.view,
           formatted("its entries and those of {} are too tangled to tell whether they share "
                     "memory; make shorter lists",
                     probes.view.name));
  }
}

}  // namespace

Error in_entry(const Error& error, std::size_t entry) {
  return {error.status(), formatted("{}, in entry {} of the list", error.what(), entry),
          error.operand(), error.opencl_code()};
}

void claim_list(Steps& steps, ListOperand output, Access access, ListOperand input,
                ListOperand second_input) {
  std::array all{copies_of(std::move(output)), copies_of(std::move(input)),
                 copies_of(std::move(second_input))};
  const Copies& outputs = all[0];
  for (Copies& copies : all) {
    if (copies.places.empty()) continue;
    for (const Place& end : {copies.lowest, copies.highest})
      copies.placement =
          locate(copies, end, &copies == &outputs ? access : Access::read, steps.context());
    check_apart(outputs, copies);
  }
  steps.claim(
      {{outputs.first(), access}, {all[1].first(), Access::read}, {all[2].first(), Access::read}});
}

}  // namespace clgemm::blas
