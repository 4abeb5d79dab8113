#include "cli/failure.hpp"

#include "cli/print.hpp"
#include "platform/memory.hpp"

#include <CL/opencl.hpp>

#include <algorithm>

namespace clgemm::cli {

std::string out_of_memory() {
  std::string message = "the host is out of memory";
  for (const auto& [setting, bytes] : platform::memory_limits())
    message += formatted("; {} allows this process {}", setting, format_bytes(bytes));
  return message;
}

Failure current_failure() {
  try {
    throw;
  } catch (const Failure& failure) {
    return failure;
  } catch (const UsageError& error) {
    return {Exit::bad_input, error.what()};
  } catch (const matrix_io::FileError& error) {
    return {Exit::bad_input, error.what()};
  } catch (const Error& error) {
    if (error.opencl_code() == CL_OUT_OF_HOST_MEMORY) return {Exit::bad_input, out_of_memory()};
    using enum Status;
    constexpr std::array callers_faults{invalid_argument, invalid_shape,    invalid_stride,
                                        invalid_buffer,   buffer_too_small, overlap,
                                        plan_refused};
    const bool is_callers = std::ranges::count(callers_faults, error.status()) > 0;
    return {is_callers ? Exit::bad_input : Exit::device_failure, error.what()};
  } catch (const cl::Error& error) {
    if (error.err() == CL_OUT_OF_HOST_MEMORY) return {Exit::bad_input, out_of_memory()};
    return {Exit::device_failure,
            std::string(error.what()) + " failed with OpenCL error " + std::to_string(error.err())};
  } catch (const std::bad_alloc&) {
    return {Exit::bad_input, out_of_memory()};
  } catch (const std::exception& error) {
    return {Exit::device_failure, error.what()};
  }
}

}  // namespace clgemm::cli
