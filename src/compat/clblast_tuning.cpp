// libclblast.so: the calls that tune CLBlast's kernels. We have none of those kernels, so the
// parameters are only kept, for programs that read them back.
#include "compat/status.hpp"

#include <clblast.h>
#include <clblast_c.h>

#include <complex>
#include <functional>
#include <map>
#include <mutex>
#include <sstream>

using namespace clgemm::compat;

namespace {

using Parameters = std::unordered_map<std::string, size_t>;

constexpr const char* direct_names = "KWID MDIMAD MDIMCD NDIMBD NDIMCD PADA PADB VWMD VWND WGD";
constexpr std::pair<std::string_view, const char*> kernels[] = {
    {"Copy", "COPY_DIMX COPY_DIMY COPY_VW COPY_WPT"},
    {"GemmRoutine", "XGEMM_MIN_INDIRECT_SIZE"},
    {"Invert", "INTERNAL_BLOCK_SIZE LOCALPAD TMMWGSX TMMWGSY"},
    {"Pad", "PAD_DIMX PAD_DIMY PAD_WPTX PAD_WPTY"},
    {"Padtranspose", "PADTRA_PAD PADTRA_TILE PADTRA_WPT"},
    {"Transpose", "TRA_DIM TRA_PAD TRA_SHUFFLE TRA_WPT"},
    {"TrsvRoutine", "TRSV_BLOCK_SIZE"},
    {"Xaxpy", "VW WGS WPT"},
    {"Xconvgemm", direct_names},
    {"Xdot", "WGS1 WGS2"},
    {"Xgemm", "GEMMK KREG KWG KWI MDIMA MDIMC MWG NDIMB NDIMC NWG SA SB STRM STRN VWM VWN"},
    {"XgemmDirect", direct_names},
    {"Xgemv", "WGS1 WPT1"},
    {"XgemvFast", "VW2 WGS2 WPT2"},
    {"XgemvFastRot", "VW3 WGS3 WPT3"},
    {"Xger", "WGS1 WGS2 WPT"}};

/// Each of the kernel's parameters, as 1.
Parameters placeholders(std::string_view kernel) {
  Parameters all;
  for (const auto& [name, names] : kernels) {
    std::istringstream words(name == kernel ? names : "");
    for (std::string word; words >> word;) all[word] = 1;
  }
  require(!all.empty(), CLBlastDatabaseError);
  return all;
}

void check_device(cl_device_id device) {
  cl_device_type type = 0;
  check_cl(clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, nullptr));
}

/// Calls `use` with the kept parameters, under a lock.
void with_parameters(cl_device_id device, const std::string& kernel, int precision,
                     const std::function<void(Parameters&)>& use) {
  static std::mutex mutex;
  static auto* const kept = new std::map<std::tuple<cl_device_id, std::string, int>, Parameters>;
  check_device(device);
  const std::scoped_lock lock(mutex);
  use(kept->try_emplace({device, kernel, precision}, placeholders(kernel)).first->second);
}

void keep(cl_device_id device, const std::string& kernel, int precision, const Parameters& given) {
  with_parameters(device, kernel, precision, [&](Parameters& kept) {
    for (const auto& [name, value] : kept)
      require(given.contains(name), CLBlastMissingOverrideParameter);
    for (auto& [name, value] : kept) value = given.at(name);
  });
}

clblast::StatusCode tune(const cl_command_queue* queue, std::string_view kernel, Parameters& best) {
  return guarded<clblast::StatusCode>([&] {
    require(queue != nullptr && *queue != nullptr, CL_INVALID_COMMAND_QUEUE);
    best.merge(placeholders(kernel));
    if (kernel != "Xgemv") return;
    best.merge(placeholders("XgemvFast"));
    best.merge(placeholders("XgemvFastRot"));
  });
}

}  // namespace

CLBlastStatusCode CLBlastFillCache(cl_device_id device) {
  return guarded<CLBlastStatusCode>([&] { check_device(device); });
}

CLBlastStatusCode CLBlastOverrideParameters(cl_device_id device, const char* kernel_name,
                                            CLBlastPrecision precision, size_t num_parameters,
                                            const char** parameters_names,
                                            const size_t* parameters_values) {
  return guarded<CLBlastStatusCode>([&] {
    require(kernel_name != nullptr, CL_INVALID_VALUE);
    Parameters given;
    for (size_t i = 0; i < num_parameters; ++i) {
      require(parameters_names && parameters_names[i] && parameters_values, CL_INVALID_VALUE);
      given[parameters_names[i]] = parameters_values[i];
    }
    keep(device, kernel_name, precision, given);
  });
}

namespace clblast {

StatusCode FillCache(cl_device_id device) {
  return guarded<StatusCode>([&] { check_device(device); });
}

StatusCode RetrieveParameters(cl_device_id device, const std::string& kernel_name,
                              Precision precision, Parameters& parameters) {
  return guarded<StatusCode>([&] {
    with_parameters(device, kernel_name, static_cast<int>(precision), [&](const Parameters& kept) {
      for (const auto& [name, value] : kept) parameters[name] = value;
    });
  });
}

StatusCode OverrideParameters(cl_device_id device, const std::string& kernel_name,
                              Precision precision, const Parameters& parameters) {
  return guarded<StatusCode>(
      [&] { keep(device, kernel_name, static_cast<int>(precision), parameters); });
}

// clang-format off
#define INSTANTIATE(Kernel, T, ...) \
  template StatusCode Tune##Kernel<T>(cl_command_queue*, __VA_ARGS__, double, Parameters&);
#define DEFINE(Kernel, ...) \
  template <class T> \
  StatusCode Tune##Kernel(cl_command_queue* queue, __VA_ARGS__, double, Parameters& parameters) { \
    return tune(queue, #Kernel, parameters); \
  } \
  INSTANTIATE(Kernel, float, __VA_ARGS__) INSTANTIATE(Kernel, std::complex<float>, __VA_ARGS__) \
  INSTANTIATE(Kernel, double, __VA_ARGS__) INSTANTIATE(Kernel, std::complex<double>, __VA_ARGS__) \
  INSTANTIATE(Kernel, cl_half, __VA_ARGS__)
CLBLAST_TUNERS(DEFINE)
// clang-format on

}  // namespace clblast
