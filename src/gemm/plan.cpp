#include "gemm/plan.hpp"

#include "core/arithmetic.hpp"
#include "core/text.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace clgemm::engine {
namespace {

bool is_product(const Step& step) {
  return step.program == 0 && step.kernel == std::string_view("gemm");
}

Index bytes_without_counters(std::span<const ScratchRegion> regions) {
  Index total = 0;
  for (const ScratchRegion& region : regions)
    total += region.name == counters_region ? 0 : round_up(region.bytes, region_alignment);
  return total;
}

}  // namespace

Layout OfCall::of(Layout whole) const {
  whole.offset = whole.index(entry, row, col);
  if (by_parity) whole.batch_stride = std::exchange(whole.row_stride, 2 * whole.row_stride);
  return transposed ? whole.transposed() : whole;
}

decltype(Argument::value)& Step::operator[](std::string_view argument) {
  const auto found = std::ranges::find(arguments, argument, &Argument::name);
  if (found == arguments.end())
    throw Error(Status::internal_error, formatted("{} has no argument {}", kernel, argument));
  return found->value;
}

std::vector<Step>::iterator Plan::product() { return std::ranges::find_if(steps, is_product); }

std::vector<Step>::const_iterator Plan::product() const {
  return std::ranges::find_if(steps, is_product);
}

Index Plan::start_of(std::string_view region) const {
  const auto found = std::ranges::find(scratch, region, &ScratchRegion::name);
  if (found == scratch.end()) return -1;
  return bytes_without_counters(
      {scratch.begin(), region == counters_region ? scratch.end() : found});
}

Index Plan::scratch_bytes() const {
  const Index counters = start_of(counters_region);
  return counters < 0 ? bytes_without_counters(scratch) : runtime::with_counters(counters);
}

void Plan::redirect(Operand operand, const InScratch& copy) {
  for (Step& step : steps) {
    for (Argument& argument : step.arguments) {
      const auto* matrix = std::get_if<OfCall>(&argument.value);
      if (matrix != nullptr && matrix->operand == operand)
        argument.value = InScratch{copy.region, matrix->of(copy.layout), copy.real_bytes};
    }
  }
}

void Plan::insert(std::vector<Step>::const_iterator before, const Plan& other) {
  for (const ScratchRegion& region : other.scratch) {
    const auto own = std::ranges::find(scratch, region.name, &ScratchRegion::name);
    if (own == scratch.end()) {
      scratch.push_back(region);
    } else {
      own->bytes = std::max(own->bytes, region.bytes);
    }
  }
  for (Step step : other.steps) {
    const Program& program = other.programs[step.program];
    step.program = std::ranges::find(programs, program.source, &Program::source) - programs.begin();
    if (step.program == programs.size()) programs.push_back(program);
    before = steps.insert(before, std::move(step)) + 1;
  }
}

}  // namespace clgemm::engine
