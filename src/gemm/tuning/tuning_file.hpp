// The tuning file, which the library reads and the tuner writes. docs/tuning.md has its format.
#pragma once

#include "gemm/problem.hpp"

#include <nlohmann/json_fwd.hpp>

#include <filesystem>
#include <string>
#include <vector>

namespace clgemm::engine {

/// What ties records to a device. The driver does not: they outlive its updates.
struct TunedDevice {
  std::string name, platform;
  Index compute_units = 0;
};

/// The plan that won for one problem, and the model's choice that it was measured against.
struct Record {
  Problem problem;
  std::string plan;
  double seconds = 0;
  std::string model_plan;
  double model_seconds = 0;
};

/// Whether release 0.1 has no such product. It would take the record for that of a plain one, so
/// these are in a list of their own, which it passes over and keeps.
bool is_extended(const Problem& problem);

/// A problem in the file's terms, and back. The latter throws std::runtime_error.
nlohmann::ordered_json describe(const Problem& problem);
Problem described_problem(const nlohmann::ordered_json& description);

/// Any number of processes may share one. Each function throws std::runtime_error, and changes
/// nothing, if the file is damaged, of a later version or out of reach.
class TuningFile {
 public:
  struct Contents {
    std::vector<Record> records;
    std::vector<std::string> complaints;  ///< One for each entry that is no record.
  };

  explicit TuningFile(std::filesystem::path path) : path_(std::move(path)) {}

  /// A file that is absent or empty has no records.
  Contents read(const TunedDevice& device) const;

  /// Throws where save() would.
  void check_writable() const;

  /// The record takes the place of the device's others for its problem, but for those whose plan is
  /// among `illegal_plans`. All else in the file stays.
  void save(const TunedDevice& device, const Record& record,
            const std::vector<std::string>& illegal_plans = {}) const;

 private:
  std::filesystem::path path_;
};

}  // namespace clgemm::engine
