// Preloaded, this adds the variable ODD to the name and the driver's version of every device.
#include <CL/cl.h>
#include <dlfcn.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <string>

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void* param_value, size_t* param_value_size_ret) {
  static const auto real = reinterpret_cast<decltype(&clGetDeviceInfo)>(dlsym(RTLD_NEXT, __func__));
  if (param_name != CL_DEVICE_NAME && param_name != CL_DRIVER_VERSION)
    return real(device, param_name, param_value_size, param_value, param_value_size_ret);

  std::array<char, 1024> own{};
  const cl_int status = real(device, param_name, own.size(), own.data(), nullptr);
  if (status != CL_SUCCESS) return status;
  const std::string text = own.data() + std::string(std::getenv("ODD"));
  if (param_value_size_ret != nullptr) *param_value_size_ret = text.size() + 1;
  if (param_value == nullptr) return CL_SUCCESS;
  if (param_value_size <= text.size()) return CL_INVALID_VALUE;
  std::memcpy(param_value, text.c_str(), text.size() + 1);
  return CL_SUCCESS;
}
