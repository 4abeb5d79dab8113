#include "gemm/plan.hpp"

#include "core/arithmetic.hpp"
#include "core/text.hpp"

#include <algorithm>

namespace clgemm::engine {
namespace {

bool is_product(const Step& step) {
  return step.program == 0 && step.kernel == std::string_view("gemm");
}

}  // namespace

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
  Index start = 0;
  for (const ScratchRegion& earlier : scratch) {
    if (earlier.name == region) return start;
    start += round_up(earlier.bytes, region_alignment);
  }
  return -1;
}

Index Plan::scratch_bytes() const {
  Index total = 0;
  for (const ScratchRegion& region : scratch) total += round_up(region.bytes, region_alignment);
  return total;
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
