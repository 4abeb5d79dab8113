// What every routine refuses.
#include "core/footprint.hpp"
#include "interfaces/routines/cases.hpp"

namespace clgemm::test {
namespace {

Bytes resized(const Bytes& bytes, std::size_t size) {
  Bytes copy(size);
  std::copy_n(bytes.begin(), std::min(size, bytes.size()), copy.begin());
  return copy;
}

TEST_CASE("every routine refuses a buffer that is one element short, and names it") {
  const Rig rig;
  for_each_case(queued, always(small), [&](const Interface& way, const Call& spec) {
    const Exercise whole(spec);
    for (const exercise::Operand& operand : whole.operands) {
      INFO(operand.name);
      Exercise call = whole;
      const Index needed = hull_of(operand.host.layout, operand.structure).value_or(Layout{}).end();
      call.operand(operand.name).host.bytes =
          resized(operand.host.bytes, (needed - 1) * size_of(operand.host.type));
      const Error error = refusal_of(way, rig, call);
      CHECK(error.status() == Status::buffer_too_small);
      if (way.kind == Interface::native) CHECK(error.operand() == operand.name);
    }
  });
}

constexpr std::array huge_sizes{INT64_MAX, INT64_MAX / 3 * 2 + 2, Index{1} << 62, INT64_MIN};

TEST_CASE("every routine refuses sizes near 2^63 before they can wrap") {
  const Rig rig;
  for_each_case(native_alone, always(small), [&](const Interface& way, const Call& spec) {
    const Exercise sound(spec);
    for (const exercise::Operand& operand : sound.operands) {
      std::vector members{&Layout::offset,     &Layout::rows,       &Layout::cols,
                          &Layout::row_stride, &Layout::col_stride, &Layout::batch_stride};
      if (!operand.listed) members.push_back(&Layout::batch);
      for (const Index huge : huge_sizes) {
        for (Index Layout::*const member : members) {
          Exercise call = sound;
          call.operand(operand.name).host.layout.*member = huge;
          const Error error = refusal_of(way, rig, call);
          INFO(error.what());
          CHECK(error.status() == Status::invalid_shape);
          CHECK(error.operand() == operand.name);
        }
      }
    }
  });
}

TEST_CASE("every routine of the drop-ins refuses sizes near 2^63 before they can wrap") {
  const Rig rig;
  for_each_case(drop_ins, always(small), [&](const Interface& way, const Call& spec) {
    const Exercise sound(spec);
    const auto check_refused = [&](const std::function<void(Exercise&)>& spoil) {
      Exercise call = sound;
      spoil(call);
      const Error error = refusal_of(way, rig, call);
      INFO(error.what());
      CHECK(
          (error.status() == Status::buffer_too_small || error.status() == Status::invalid_stride));
    };
    for (const Index huge : huge_sizes) {
      INFO(huge);
      if (sound.operands.front().host.layout.rows > 1)
        check_refused([&](Exercise& call) { call.spec.m = call.spec.n = call.spec.k = huge; });
      if (sound.operands.back().name == "image" || sound.operands.front().name == "image" ||
          spec.routine == "convgemm")
        check_refused([&](Exercise& call) { call.spec.window.width.kernel = huge; });
      for (const exercise::Operand& operand : sound.operands) {
        INFO(operand.name);
        check_refused([&](Exercise& call) { call.operand(operand.name).start = huge; });
        // clBLAS's increments have 32 bits.
        const Layout& at = operand.host.layout;
        if (operand.name.size() == 1 && at.rows > 1 && !operand.structure.packed &&
            (at.cols > 1 || way.kind == Interface::clblast))
          check_refused([&](Exercise& call) { call.operand(operand.name).ld = huge; });
      }
    }
  });
}

/// Gives two operands the same bytes, and with `shared` one buffer.
void alias(const Rig& rig, exercise::Operand& first, exercise::Operand& second, bool shared) {
  Bytes& bytes = first.host.bytes;
  bytes = Bytes(std::max(bytes.size(), second.host.bytes.size()));
  for (std::size_t i = 0; i < bytes.size() / sizeof(float); ++i)
    store_element(Type::f32, bytes.data(), static_cast<Index>(i), static_cast<double>(i % 5 + 1));
  second.host.bytes = bytes;
  if (!shared) return;
  first.buffer = second.buffer =
      cl::Buffer(rig.context, CL_MEM_COPY_HOST_PTR, bytes.size(), bytes.data());
}

TEST_CASE("every routine refuses an output that overlaps another operand, and names both") {
  const Rig rig;
  for_each_case(native_alone, always(small), [&](const Interface& way, Call spec) {
    spec.increment_x = -1;  // Or HAD could work in place.
    const Exercise apart(spec);
    for (const exercise::Operand& output : apart.operands) {
      for (const exercise::Operand& other : apart.operands) {
        if (!output.written || &other == &output || (output.name == "z" && other.name == "y"))
          continue;
        INFO(output.name << " over " << other.name);
        Exercise call = apart;
        alias(rig, call.operand(output.name), call.operand(other.name), true);
        const Error error = refusal_of(way, rig, call);
        CHECK(error.status() == Status::overlap);
        CHECK((error.operand() == output.name || error.operand() == other.name));
        CHECK_CONTAINS(std::string(error.what()),
                       error.operand() == other.name ? output.name : other.name);
      }
    }
  });
}

TEST_CASE("every routine of the drop-ins reads an input as it was, if an output overlaps it") {
  SKIP_IF_SIMULATED();
  const Rig rig;
  for_each_case(drop_ins, always(small), [&](const Interface& way, const Call& spec) {
    const Exercise apart(spec);
    for (const exercise::Operand& output : apart.operands) {
      for (const exercise::Operand& input : apart.operands) {
        if (!output.written || input.written) continue;
        INFO(output.name << " over " << input.name);
        const auto results = [&](bool shared) {
          Exercise call = apart;
          alias(rig, call.operand(output.name), call.operand(input.name), shared);
          way.enqueue(rig, call);
          return call.download(rig.queue);
        };
        CHECK(std::ranges::equal(results(true), results(false), {}, &HostMatrix::bytes,
                                 &HostMatrix::bytes));
      }
    }
  });
}

TEST_CASE("a view whose structure is unsound, or not the routine's, is refused with the cause") {
  const Rig rig;
  const cl::Buffer memory(rig.context, CL_MEM_READ_WRITE, 400),
      other(rig.context, CL_MEM_READ_WRITE, 400);
  const Matrix dense = row_major<float>(memory, 4, 4),
               packed = row_major_packed(memory, Type::f32, 4);
  const auto band = [&](Index below, Index above, Index ld) -> Matrix {
    return col_major_banded(memory, Type::f32, 4, 4, below, above, ld).lower();
  };
  const auto with = [](Matrix view, std::uint32_t flags) {
    view.flags |= flags;
    return view;
  };
  Matrix two_strides = packed.lower();
  two_strides.row_stride = 4;
  const Matrix x = vector_view<float>(other, 4), y = x.shifted(4);
  const auto check_refused = [&](const Matrix& a, Status status, std::string_view cause) {
    const Error error = error_of([&] { symv(rig.handle, 1, a, x, 0, y); });
    CHECK_CONTAINS(std::string(error.what()), cause);
    CHECK(error.status() == status);
    CHECK(error.operand() == "A");
  };
  check_refused(dense, Status::invalid_argument, "which triangle");
  check_refused(packed, Status::invalid_argument, "triangle");
  check_refused(with(dense.lower(), CLGEMM_UPPER), Status::invalid_argument, "");
  check_refused(with(packed.lower(), CLGEMM_BANDED), Status::invalid_argument, "");
  check_refused(dense.lower().unit_diagonal(), Status::invalid_argument, "no unit diagonal");
  check_refused(row_major<float>(memory, 4, 5).lower(), Status::invalid_shape, "must be 4 x 4");
  check_refused(band(-1, 0, 0), Status::invalid_shape, "-1 diagonals below");
  check_refused(band(2, 0, 2), Status::invalid_stride, "must be at least 3");
  check_refused(band(1, 0, INT64_MAX), Status::invalid_shape, "too large");
  check_refused(two_strides, Status::invalid_stride, "packed");
  check_refused(row_major_packed(memory, Type::f32, INT64_MAX).lower(), Status::invalid_shape,
                "too large");
  CHECK(error_of([&] { gemm(rig.handle, 1, dense.lower(), x, 0, y); }).operand() == "A");
}

}  // namespace
}  // namespace clgemm::test
