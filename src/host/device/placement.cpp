#include "host/device/placement.hpp"

#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "platform/process.hpp"
#include "runtime/buffer.hpp"

#include <clgemm/clgemm.hpp>

namespace clgemm::host::device {
namespace {

/// As in clgemm_select_device(): a longer number is part of a name.
bool is_device_number(const std::string& selector) {
  return !selector.empty() && selector.size() <= 2 &&
         selector.find_first_not_of("0123456789") == std::string::npos;
}

bool are_alike(const cl::Device& one, const cl::Device& other) {
  return one.getInfo<CL_DEVICE_PLATFORM>() == other.getInfo<CL_DEVICE_PLATFORM>() &&
         one.getInfo<CL_DEVICE_NAME>() == other.getInfo<CL_DEVICE_NAME>();
}

}  // namespace

Placement place(const Settings& settings) {
  const cl::Device selected(select_device(), true);
  const bool only_that = is_device_number(platform::environment("CLGEMM_DEVICE"));
  const std::vector<cl_device_id> all = list_devices();
  std::vector<std::size_t> choices;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (only_that ? all[i] == selected() : are_alike(cl::Device(all[i], true), selected))
      choices.push_back(i);
  }
  const std::size_t number = choices.at(settings.local_rank % choices.size());
  const cl::Device device(all[number], true);

  const auto whole = static_cast<Index>(device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>());
  const Index share = whole / 2 / ceil_div(settings.local_ranks, std::ssize(choices));
  const Index memory = std::min(settings.memory.value_or(share), whole);
  return {
      .device = device,
      .memory = memory,
      .description =
          formatted("local rank {} takes device {}, {}, and up to {} bytes there",
                    settings.local_rank, number, device.getInfo<CL_DEVICE_NAME>().c_str(), memory),
      .is_cpu = runtime::is_cpu(device),
      .has_f64 = device.getInfo<CL_DEVICE_EXTENSIONS>().find("cl_khr_fp64") != std::string::npos};
}

}  // namespace clgemm::host::device
