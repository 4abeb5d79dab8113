#include "blas/harness.hpp"

namespace clgemm::test {
namespace {

using exercise::Exercise;

constexpr std::array window_routines{"im2col", "col2im", "convgemm"};
constexpr Index largest_index = std::numeric_limits<Index>::max();

/// None, too little for the whole call, and plenty.
constexpr std::array<std::uint64_t, 3> scratch_limits{0, 12000, 1 << 30};

exercise::Spec small_list(Type type) {
  return {.routine = "gemm_list", .type = type, .m = 9, .n = 7, .k = 11, .batch = 23, .beta = 2};
}

TEST_CASE("windows of any shape are exact") {
  const Rig rig;
  const std::string style = EACH_STYLE();
  Dice dice(2);
  for (const char* routine : {"im2col", "col2im"}) {
    for (const Type type : {Type::f32, Type::c64, Type::bf16}) {
      for (int round = 0; round < 30 * sweep_factor() && rig.supports(type); ++round)
        check(rig, random_spec(routine, type, dice), {.plan = style});
    }
  }
}

TEST_CASE("windows slide over images that are larger than a patch") {
  SKIP_IF_SIMULATED();
  const Rig rig;
  const std::string style = EACH_STYLE();
  for (const char* routine : {"im2col", "col2im"}) {
    for (const Window& window :
         {Window{{70, 3, 1}, {75, 3, 1}}, Window{{3, 2}, {9001, 5, 7, 2, 3}, 1}})
      check(rig, {.routine = routine, .k = 5, .beta = -1, .window = window}, {.plan = style});
  }
}

TEST_CASE("a convolution is exact with any amount of scratch") {
  SKIP_IF_SIMULATED();
  Rig rig;
  const std::string style = EACH_STYLE();
  Dice dice(3);
  for (const std::uint64_t limit : scratch_limits) {
    rig.handle.set_scratch_limit(limit);
    for (int round = 0; round < 8 * sweep_factor(); ++round) {
      exercise::Spec spec = random_spec("convgemm", Type::f32, dice);
      spec.m = 13, spec.order = Order::row_major;
      check(rig, spec, {.plan = style});
    }
    CHECK(rig.handle.statistics().scratch_bytes <= limit);
  }
}

TEST_CASE("a convolution without scratch takes complex and 16-bit types") {
  Rig rig;
  rig.handle.set_scratch_limit(0);
  Dice dice(4);
  for (const Type type : {Type::c32, Type::f16}) {
    for (int round = 0; round < 6; ++round) check(rig, random_spec("convgemm", type, dice));
  }
}

TEST_CASE("a convolution with one tap needs no columns") {
  Rig rig;
  rig.handle.set_scratch_limit(16000);  // Room for them, but not for a CPU's counters.
  check(rig, {.routine = "convgemm", .m = 13, .k = 6, .batch = 2, .window = {{5, 1}, {7, 1}}});
  CHECK(rig.handle.statistics().scratch_bytes == 0);
}

TEST_CASE("a window over an empty image sees its padding") {
  const Rig rig;
  for (const char* routine : window_routines) {
    check(rig, {.routine = routine, .m = 13, .k = 2, .window = {{0, 2, 2}, {5, 3, 1}}});
    check(rig, {.routine = routine, .m = 13, .k = 0, .window = {{4, 2}, {5, 3}}});
  }
}

TEST_CASE("the windows' routines write through conjugated views") {
  const Rig rig;
  const BlasOptions options{.plan = EACH_STYLE()};
  const Window window{{6, 3, 1}, {19, 2}};
  const Scalar beta{1, 2};
  for (const std::string routine : {"im2col", "col2im"}) {
    for (const bool both : {false, true}) {
      Exercise call(
          {.routine = routine, .type = Type::c32, .k = 2, .beta = beta, .window = window});
      HostMatrix& input = call.operands[0].host;
      const HostMatrix plain = input;
      if (!both) input.generate([&](auto... at) { return std::conj(plain.at(at...)); });
      call.upload(rig.context);
      input = plain;
      const Matrix from = call.operands[0].view().conjugated(), to = call.operands[1].view();
      if (routine == "im2col") {
        im2col(rig.handle, window, from, both ? to.conjugated() : to, options);
      } else {
        col2im(rig.handle, window, from, both ? std::conj(beta) : beta, both ? to.conjugated() : to,
               options);
      }
      CHECK_EMPTY(call.judge(call.download(rig.queue)).fault);
    }
  }
}

TEST_CASE("a window that makes no sense is refused with its cause") {
  const Rig rig;
  const Matrix image = row_major<float>(nullptr, 2, 16);
  const auto message = [&](const Window& window) {
    return std::string(error_of([&] { im2col(rig.handle, window, image, image); }).what());
  };
  const Index large = Index{1} << 40;
  CHECK_CONTAINS(message({{4, 0}, {4, 1}}), "window: height.kernel is 0, but must be at least 1");
  CHECK_CONTAINS(message({{4, 1}, {4, 1, -1}}), "window: width.padding is -1");
  CHECK_CONTAINS(message({{4, 1, largest_index}, {4, 1}}), "too large for any memory");
  CHECK_CONTAINS(message({{4, large, 0, 1, large}, {4, 1}}), "too many for any memory");
  CHECK_CONTAINS(message({{large, 1}, {large, 1}}), "pixels are too many");
  CHECK_CONTAINS(message({{4, 1, large}, {4, 1, large}}), "places are too many");
  CHECK_CONTAINS(message({{4, 1}, {4, 4, 1, 1, 2}}), "width spans 7 pixels");
  CHECK_CONTAINS(message({{4, 1}, {4, 1}, 2}), "flipped is 2");
  CHECK_CONTAINS(message({{4, 1}, {5, 1}}), "image: it is 2 x 16, but must be 2 x 20");
  CHECK_CONTAINS(message({{4, 2}, {4, 2}}), "columns: it is 2 x 16, but must be 8 x 9");
}

TEST_CASE("a list of GEMMs is exact in every family, without scratch") {
  Rig rig;
  rig.handle.set_scratch_limit(0);
  const std::string plan = fitted_plan(EACH_FAMILY());
  exercise::Spec spec = small_list(Type::f32);
  spec.m = 21, spec.padding = 1, spec.offset = 3, spec.order = Order::col_major;
  check(rig, spec, {.plan = plan});
}

TEST_CASE("a list of GEMMs can be repacked and have its k split") {
  SKIP_IF_CRAMPED();
  SKIP_IF_SIMULATED();
  const Rig rig;
  exercise::Spec spec = small_list(Type::f32);
  spec.k = 131;
  check(rig, spec, {.plan = "tiled:repack_a=1,repack_b=0,split_k=2"});
}

TEST_CASE("a list of GEMMs can have a conjugated C") {
  const Rig rig;
  using Complex = std::complex<float>;
  std::vector<Complex> factors{{1, 2}, {0, 1}, {3, 0}}, c(3, {1, 1});
  const cl::Buffer in(rig.context, factors.begin(), factors.end(), true);
  const cl::Buffer out(rig.context, c.begin(), c.end(), false);
  const Matrix factor = row_major(in, Type::c32, 1, 1);
  const std::vector<GemmEntry> entries{
      {{0, 1}, {0}, 0, 1, 2}, {{1}, {0, 2}, 2, 0, 0}, {{2, 1}, {1}, 2, 2, 1}};
  gemm_list(rig.handle, entries, factor, factor, row_major(out, Type::c32, 1, 1).conjugated());
  cl::copy(rig.queue, out, c.begin(), c.end());
  CHECK(c == std::vector<Complex>{{5, -8}, {19, -8}, {-1, 2}});
}

TEST_CASE("a list of GEMMs takes the types that GEMM does") {
  SKIP_IF_SIMULATED();
  const Rig rig;
  exercise::Spec spec = small_list(Type::c32);
  spec.transpose_a = spec.conjugate = true, spec.alpha = {1, -2}, spec.beta = {0, 1};
  check(rig, spec);
  spec = small_list(Type::bf16);
  check(rig, spec);
  spec.out = Type::f32;
  check(rig, spec);
}

TEST_CASE("a list of GEMMs multiplies integers") {
  const Rig rig;
  std::vector<std::int8_t> factors{1, -2, 3, 127, -128, 6};
  std::vector<std::int32_t> c(6, 10);
  const cl::Buffer in(rig.context, factors.begin(), factors.end(), true);
  const cl::Buffer out(rig.context, c.begin(), c.end(), false);
  const Matrix factor = row_major(in, Type::i8, 1, 1);
  const std::vector<GemmEntry> entries{{{1}, {0}, 3, 4, 0},  {{-2}, {1}, 0, 1, 2},
                                       {{1}, {-1}, 4, 4, 1}, {{3}, {0}, 2, 5, 5},
                                       {{1}, {2}, 1, 1, 4},  {{0}, {3}, 0, 0, 3}};
  gemm_list(rig.handle, entries, factor, factor, row_major(out, Type::i32, 1, 1));
  cl::copy(rig.queue, out, c.begin(), c.end());
  CHECK(c == std::vector<std::int32_t>{-16256, 16374, 14, 30, 24, 54});
}

TEST_CASE("even lists and short ones, which need no table, are exact") {
  const Rig rig;
  Exercise even(small_list(Type::f32));
  const auto step = [&](const char* name) { return even.operand(name).host.layout.batch_stride; };
  for (Index i = 0; i < even.spec.batch; ++i)
    even.gemm_entries[i] = {{-2}, {0}, i * step("A"), 0, (even.spec.batch - 1 - i) * step("C")};
  check(rig, even);
  check(rig, {.routine = "gemm_list", .m = 9, .n = 7, .k = 11, .batch = 2, .beta = 2});
}

TEST_CASE("a list may be repeated, and then changed in one scalar") {
  const Rig rig;
  for (const double alpha : {3, 3, 5, 3}) {
    Exercise call(small_list(Type::f32));
    call.gemm_entries.back().alpha = {alpha};
    check(rig, call);
  }
}

TEST_CASE("an entry with alpha = 0 reads neither A nor B") {
  const Rig rig;
  Exercise call(small_list(Type::f32));
  for (const std::size_t i : {0, 1, 2, 8, 22}) {
    GemmEntry& entry = call.gemm_entries[i];
    entry.alpha = {};
    call.operand("A").set(entry.a_offset / call.operand("A").host.layout.batch_stride, 0, 0,
                          not_a_number);
  }
  check(rig, call);
}

TEST_CASE("a list that is wrong is refused with the entry, and C is untouched") {
  const Rig rig;
  const auto refusal = [&](const std::function<void(std::vector<GemmEntry>&)>& spoil) {
    Exercise call(small_list(Type::f32));
    call.upload(rig.context);
    spoil(call.gemm_entries);
    std::string message = error_of([&] { call.enqueue(rig.handle); }).what();
    CHECK(std::ranges::equal(call.download(rig.queue).front().bytes, call.operand("C").host.bytes));
    return message;
  };
  CHECK_CONTAINS(refusal([](auto& list) { list[5].b_offset = 100000; }), "in entry 5 of the list");
  CHECK_CONTAINS(refusal([](auto& list) { list[6].a_offset = largest_index; }), "of entry 6");
  CHECK_CONTAINS(refusal([](auto& list) { list[7].beta.imag = 1; }), "in entry 7 of the list");
  CHECK_CONTAINS(refusal([](auto& list) { list[8].c_offset = list[2].c_offset; }), "shares memory");
}

}  // namespace
}  // namespace clgemm::test
