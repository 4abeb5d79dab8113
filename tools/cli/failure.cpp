#include "cli/failure.hpp"

#include "cli/memory.hpp"
#include "matrix_io/matrix_io.hpp"

#include <CL/opencl.hpp>

namespace clgemm::cli {
namespace {

bool is_callers_fault(Status status) {
  switch (status) {
    case Status::invalid_argument:
    case Status::invalid_shape:
    case Status::invalid_stride:
    case Status::invalid_buffer:
    case Status::buffer_too_small:
    case Status::overlap:
    case Status::plan_refused: return true;
    default: return false;
  }
}

}  // namespace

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
    return {is_callers_fault(error.status()) ? Exit::bad_input : Exit::device_failure,
            error.what()};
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
