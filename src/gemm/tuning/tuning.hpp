// A device's tuning records, and which of them applies to a problem.
#pragma once

#include "gemm/family.hpp"
#include "gemm/tuning/tuning_file.hpp"

namespace clgemm::engine {

class Tuning {
 public:
  /// What is wrong with the file or a record is ignored, and becomes a complaint.
  Tuning(const std::filesystem::path& file, const DeviceFacts& device);

  /// Puts the plan of the nearest record, if one applies, before the model's in `offer`, and
  /// returns that record. Nearby records whose plans cannot run join the refusals.
  const Record* advise(const Problem& problem, Offer& offer) const;

  const std::vector<std::string>& complaints() const { return complaints_; }

 private:
  Plan plan_for(const Record& record, const Problem& problem) const;
  bool applies(const Record& record, const Problem& problem) const;

  const DeviceFacts& device_;
  std::vector<Record> records_;  ///< The latest first.
  std::vector<std::pair<Problem, Refusal>> illegal_;
  std::vector<std::string> complaints_;
};

}  // namespace clgemm::engine
