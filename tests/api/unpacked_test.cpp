// The unpacked family, and the edges of vectors on CPUs.
#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "support/dice.hpp"

#include <list>

#include <sys/mman.h>
#include <unistd.h>

namespace clgemm::test {
namespace {

std::string draw_unpacked(Dice& dice) {
  return formatted(
      "unpacked:width={},micro_m={},micro_n={},block_n={},block_k={},carry_m={},copy_b={},"
      "split_k={}",
      dice.pick({2, 4, 8, 16}), dice.pick({1, 2, 3, 4}), dice.pick({2, 4, 6, 8, 16, 24, 32}),
      dice.pick({8, 24, 48, 96}), dice.pick({8, 16, 40, 64}), dice.pick({4, 12, 60}),
      dice.pick({0, 0, 0, 1}), dice.pick({1, 1, 3}));
}

TEST_CASE("every legal unpacked configuration is exact") {
  SKIP_IF_SIMULATED();
  SKIP_IF_CRAMPED();
  Rig rig;
  rig.handle.set_log_callback([](LogLevel, const std::string& message) {
    if (contains(message, "warning:")) FAIL_CHECK(message);
  });
  for (int number = 0; number < kinds * sweep_factor(); ++number) {
    Dice dice(number);
    Spec kind = draw_kind(dice, number);
    if (!rig.supports(kind.type)) continue;
    Spec sample = kind;
    sample.m = sample.n = sample.k = 2;
    kind.plan = draw_legal_configuration(dice, rig, sample, draw_unpacked);
    // Matrices that are contiguous in neither direction have a program of their own.
    const bool has_gaps = number % 3 == 2 && contains(kind.plan, "copy_b=1");
    for (int problem = 0; problem < 12; ++problem) {
      Spec spec = draw_problem(dice, kind, dice.pick({4, 1, 1}), false, 130);
      if (has_gaps) {
        spec.a.step = dice.pick({2, -1});
      } else {
        spec.a.step = spec.b.step = spec.c.step = 1;
      }
      check_exact(rig, spec);
    }
  }
}

TEST_CASE("unpacked is exact for each width of a panel and across the edges of its blocks") {
  SKIP_IF_SIMULATED();
  SKIP_IF_CRAMPED();
  const Spec kind = GENERATE(Spec{.plan = "unpacked:split_k=1,copy_b=0", .a = by_columns},
                             Spec{.plan = "unpacked:split_k=1", .type = Type::f64, .b = by_columns},
                             Spec{.plan = "unpacked:split_k=1",
                                  .type = Type::c32,
                                  .a = {.padding = 1, .conjugate = true},
                                  .alpha = {1, -2}});
  const Rig rig;
  SKIP_UNLESS_SUPPORTED(rig, kind.type);
  Spec spec = kind;
  const auto check = [&](Index m, Index n, Index k) {
    std::tie(spec.m, spec.n, spec.k) = std::tie(m, n, k);
    spec.c.padding = m % 3, spec.beta = n % 2 == 0 ? 0 : -3;
    check_exact(rig, spec);
  };
  for (Index n = 17; n <= 84; n += 3) check(17 + n % 9, n, 17 + n % 11);
  check(3000, 40, 24);
  check(19, 1100, 21);
  check(300, 21, 700);
}

TEST_CASE("batches of matrices under 16 a side are exact in every layout") {
  SKIP_IF_SIMULATED();
  SKIP_IF_CRAMPED();
  const Storage a = GENERATE(Storage{}, by_columns), b = GENERATE(Storage{}, by_columns);
  const Rig rig;
  Dice dice(7);
  for (int problem = 0; problem < 12; ++problem) {
    // The batch is cut into bundles, of which the last is short.
    Spec spec{.m = 5 + dice.below(11),
              .n = 5 + dice.below(4),
              .k = 2 + dice.below(14),
              .a = a,
              .b = b,
              .batch = 1009,
              .alpha = -2,
              .beta = dice.pick({0.0, 3.0})};
    spec.b.shared = problem == 0;
    for (Storage* storage : {&spec.a, &spec.b, &spec.c}) storage->padding = dice.below(2);
    spec.plan = "unpacked";
    check_exact(rig, spec);
    CHECK_CONTAINS(last_plan(), "carry_m=0");
  }
}

/// A copy of some bytes that ends or starts at a page which must not be touched.
class Fenced {
 public:
  Fenced(const Bytes& bytes, bool at_end)
      : size_(round_up(std::ssize(bytes), page_) + 2 * page_),
        pages_(static_cast<std::byte*>(
            mmap(nullptr, size_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))),
        start_(pages_ + (at_end ? size_ - page_ - std::ssize(bytes) : page_)) {
    REQUIRE(mprotect(pages_ + page_, size_ - 2 * page_, PROT_READ | PROT_WRITE) == 0);
    std::ranges::copy(bytes, start_);
  }
  Fenced(const Fenced&) = delete;
  ~Fenced() { munmap(pages_, size_); }

  std::byte* start() const { return start_; }

 private:
  Index page_ = sysconf(_SC_PAGESIZE), size_;
  std::byte *pages_, *start_;
};

TEST_CASE("the edges of vectors touch nothing beyond a matrix") {
  SKIP_IF_SIMULATED();
  SKIP_IF_CRAMPED();
  const Spec kind = GENERATE(Spec{.plan = "unpacked:copy_b=0,split_k=1", .a = by_columns},
                             Spec{.plan = "unpacked:copy_b=1,split_k=1", .b = by_columns},
                             Spec{.plan = "packed", .type = Type::f16, .bias = Type::f32});
  const Rig rig;
  for (const bool at_end : {true, false}) {
    for (const Index n : {17, 31, 35}) {
      Spec spec = kind;
      spec.m = 19, spec.n = n, spec.k = 21, spec.beta = 2;
      std::list<Fenced> memory;  // outlives the buffers
      Product product(rig, spec);
      for (Operand* operand : {&product.a, &product.b, &product.c, &product.bias}) {
        const Bytes& bytes = operand->host.bytes;
        if (bytes.empty()) continue;
        operand->buffer = cl::Buffer(rig.context, CL_MEM_USE_HOST_PTR, bytes.size(),
                                     memory.emplace_back(bytes, at_end).start());
      }
      product.run();
    }
  }
}

}  // namespace
}  // namespace clgemm::test
