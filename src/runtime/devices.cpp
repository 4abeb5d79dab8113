#include "runtime/devices.hpp"

#include "core/text.hpp"
#include "platform/processor.hpp"
#include "runtime/chain.hpp"
#include "runtime/instructions.hpp"
#include "runtime/vendors.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <mutex>
#include <tuple>

namespace clgemm::runtime {
namespace {

/// Drivers pad their strings with spaces and NULs.
std::string trimmed(std::string text) {
  constexpr std::string_view padding(" \0", 2);
  text.erase(text.find_last_not_of(padding) + 1);
  return text.erase(0, text.find_first_not_of(padding));
}

bool matches(const DeviceFacts& device, const std::string& wanted) {
  if (wanted == "cpu" || wanted == "gpu") return wanted == name_of(device.kind);
  const auto names = formatted("{}\n{}\n{}", device.name, device.platform, device.platform_version);
  return lower_case(names).find(wanted) != std::string::npos;
}

/// A GPU before a CPU, and then whichever looks as if it did more arithmetic.
auto merit(const DeviceFacts& device) {
  const bool gpu = device.kind == DeviceKind::gpu;
  // A count that the driver does not bear out is a guess. So a card's own driver beats zink.
  const Index units = std::min(device.compute_units, device.reported_units);
  return std::tuple(device.usable(), gpu, device.kind == DeviceKind::cpu,
                    units * (gpu ? 1 : device.vector_width),
                    device.matrix_unit != MatrixUnit::none);
}

std::string why_unusable(const cl::Device& device, std::string_view version,
                         std::string_view extensions) {
  if (device.getInfo<CL_DEVICE_AVAILABLE>() == 0) return "it is not available";
  if (device.getInfo<CL_DEVICE_COMPILER_AVAILABLE>() == 0) return "it has no compiler";
  if (version.starts_with("OpenCL 1.0") || version.starts_with("OpenCL 1.1"))
    return "it lacks OpenCL 1.2";
  if (device.getInfo<CL_DEVICE_PROFILE>().starts_with("EMBEDDED_PROFILE") &&
      extensions.find("cles_khr_int64") == std::string::npos)
    return "it has no 64-bit integers (cles_khr_int64)";
  if (const auto most = device.getInfo<CL_DEVICE_MAX_PARAMETER_SIZE>(); most < argument_bytes) {
    return formatted("it passes a kernel {} bytes of arguments, and {} are needed", most,
                     argument_bytes);
  }
  if ((device.getInfo<CL_DEVICE_ENDIAN_LITTLE>() != 0) !=
      (std::endian::native == std::endian::little))
    return "its byte order is not the host's";
  return {};
}

std::string answer(const cl::Device& device, cl_device_info query) {
  std::size_t size = 0;
  if (clGetDeviceInfo(device(), query, 0, nullptr, &size) != CL_SUCCESS) return {};
  std::string bytes(size, '\0');
  if (clGetDeviceInfo(device(), query, size, bytes.data(), nullptr) != CL_SUCCESS) return {};
  return bytes;
}

DeviceFacts facts_from_driver(const cl::Device& device) {
  const cl::Platform platform(device.getInfo<CL_DEVICE_PLATFORM>());
  const cl_device_type type = device.getInfo<CL_DEVICE_TYPE>();
  const auto extents = device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>();

  DeviceFacts facts;
  facts.name = trimmed(device.getInfo<CL_DEVICE_NAME>());
  facts.vendor = trimmed(device.getInfo<CL_DEVICE_VENDOR>());
  facts.version = trimmed(device.getInfo<CL_DEVICE_VERSION>());
  facts.driver = trimmed(device.getInfo<CL_DRIVER_VERSION>());
  facts.platform = trimmed(platform.getInfo<CL_PLATFORM_NAME>());
  facts.platform_version = trimmed(platform.getInfo<CL_PLATFORM_VERSION>());
  // Simulators claim every type.
  facts.kind = (type & CL_DEVICE_TYPE_GPU) != 0   ? DeviceKind::gpu
               : (type & CL_DEVICE_TYPE_CPU) != 0 ? DeviceKind::cpu
                                                  : DeviceKind::other;
  facts.reported_units = std::max<Index>(device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>(), 1);
  facts.max_group_size = static_cast<Index>(device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>());
  std::copy_n(extents.begin(), std::min<std::size_t>(extents.size(), 3),
              facts.max_group_extents.begin());
  facts.local_memory = static_cast<Index>(device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>());
  facts.global_memory = static_cast<Index>(device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>());
  facts.max_allocation = static_cast<Index>(device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>());
  facts.vector_width = static_cast<int>(device.getInfo<CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT>());
  const std::string extensions = device.getInfo<CL_DEVICE_EXTENSIONS>();
  if (extensions.find("cl_nv_device_attribute_query") != std::string::npos &&
      facts.platform == "NVIDIA CUDA") {
    facts.sm_version =
        static_cast<int>(10 * device.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV>() +
                         device.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV>());
  }
  // Mesa 22 allows each kernel 32 work-items, whatever it says of the device.
  if (facts.is_mesa() && facts.driver.starts_with("22."))
    facts.max_group_size = std::min<Index>(facts.max_group_size, 32);
  facts.needs_widest_grid_first =
      facts.platform == "Portable Computing Language" && facts.kind == DeviceKind::cpu;
  facts.emulates_local_memory = device.getInfo<CL_DEVICE_LOCAL_MEM_TYPE>() != CL_LOCAL;
  facts.has_f16 = extensions.find("cl_khr_fp16") != std::string::npos;
  facts.has_f64 = extensions.find("cl_khr_fp64") != std::string::npos;
  facts.has_fma = (device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_FMA) != 0;
  facts.has_out_of_order_queues =
      (device.getInfo<CL_DEVICE_QUEUE_PROPERTIES>() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;
  add_vendor_facts(facts, extensions, [&](cl_device_info query) { return answer(device, query); });
  facts.why_unusable = why_unusable(device, facts.version, extensions);
  return facts;
}

}  // namespace

std::vector<cl::Device> list_devices() {
  // Some runtimes, PoCL among them, show no devices to a thread that races their start-up.
  static std::mutex start_up;
  const std::scoped_lock lock(start_up);

  cl_uint count = 0;
  if (clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  std::vector<cl::Device> all;
  for (const cl::Platform& platform : platforms) {
    // A platform without devices, or a broken one, must not hide the others.
    if (clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) continue;
    std::vector<cl::Device> devices;
    platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
    all.insert(all.end(), devices.begin(), devices.end());
  }
  return all;
}

DeviceFacts probe(const cl::Device& device) {
  DeviceFacts facts = facts_from_driver(device);
  facts.instructions =
      usable_instructions(facts, platform::instruction_sets(), withheld_instructions());
  if (facts.kind == DeviceKind::cpu)
    facts.processor = formatted("{:016x}", platform::processor_digest());
  return facts;
}

std::size_t select_device(std::span<const DeviceFacts> devices, std::string_view selector) {
  if (devices.empty()) {
    throw Error(Status::no_device,
                "no OpenCL device was found. Install your GPU's OpenCL driver, or PoCL to run on "
                "the CPU (Debian and Ubuntu: apt install pocl-opencl-icd)");
  }
  std::size_t number = 0;
  const auto [end, failure] = std::from_chars(selector.begin(), selector.end(), number);
  // A larger number is more likely part of a name, as in "4090".
  const bool by_number = failure == std::errc{} && end == selector.end() && selector.size() <= 2;
  const std::string wanted = lower_case(selector);

  std::optional<std::size_t> best;
  std::string choices;
  for (std::size_t i = 0; i < devices.size(); ++i) {
    choices +=
        formatted("{} {}: {} ({})", i == 0 ? "" : ";", i, devices[i].name, devices[i].platform);
    const bool meant = by_number ? i == number : matches(devices[i], wanted);
    if (meant && (!best || merit(devices[i]) > merit(devices[*best]))) best = i;
  }
  if (!best) {
    throw Error(Status::no_device,
                formatted("no OpenCL device matches \"{}\". There are{}", selector, choices));
  }
  return *best;
}

cl::Device find_device(std::string_view selector) {
  const std::vector<cl::Device> all = list_devices();
  std::vector<DeviceFacts> facts(all.size());
  std::ranges::transform(all, facts.begin(), facts_from_driver);
  return all[select_device(facts, selector)];
}

}  // namespace clgemm::runtime
