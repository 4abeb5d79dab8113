#include "gemm/list.hpp"

#include "gemm/arguments.hpp"

namespace clgemm::engine {
namespace {

/// Member for member as ListEntry in cl_kernels/common/list.cl.
struct EntryArgument {
  std::array<std::int64_t, 3> offsets;
  arguments::Scalar alpha, beta;
};

/// Of the A, B and C that kernels see.
std::array<Index, 3> offsets_from_first(const ListEntry& entry, const List& list) {
  const auto offset = [&](std::size_t i) { return entry.offsets[i] - list.entries[0].offsets[i]; };
  return {offset(list.transposed ? 1 : 0), offset(list.transposed ? 0 : 1), offset(2)};
}

}  // namespace

Problem List::whole(Problem first) const {
  std::array<Index, 3> bits{};
  for (const ListEntry& entry : entries) {
    const std::array offsets = offsets_from_first(entry, *this);
    for (std::size_t i = 0; i < bits.size(); ++i) bits[i] |= offsets[i];
  }
  const auto spread = [](Side& side, Index offsets) {
    side.form.shared = offsets == 0;
    side.form.aligned = side.form.aligned && offsets % run_length(side.type) == 0;
    side.form.pitched = side.form.pitched && offsets % (16 / size_of(side.type)) == 0;
  };
  spread(first.a, bits[0]);
  spread(first.b, bits[1]);
  spread(first.c, bits[2]);
  first.batch = std::ssize(entries);
  first.listed = true;
  return first;
}

runtime::View List::upload(Type input, runtime::StepList& steps) const {
  const Index parts = parts_of(input);
  const auto scalar = [&](Scalar z) {
    return arguments::argument(conjugated ? std::conj(z) : z, input);
  };
  std::vector<EntryArgument> table(entries.size());
  for (auto row = table.begin(); const ListEntry& entry : entries) {
    const auto [a, b, c] = offsets_from_first(entry, *this);
    *row++ = {{a * parts, b * parts, c * parts}, scalar(entry.alpha), scalar(entry.beta)};
  }
  return {.buffer = steps.upload(std::as_bytes(std::span(table))),
          .type = Type::i32,
          .layout = {.batch_stride = sizeof(EntryArgument) / sizeof(std::int32_t)}};
}

}  // namespace clgemm::engine
