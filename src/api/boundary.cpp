#include "api/boundary.hpp"

#include "core/printable.hpp"
#include "core/text.hpp"
#include "platform/per_thread.hpp"

#include <new>

namespace clgemm::api {
namespace {

thread_local clgemm_error last_error{CLGEMM_SUCCESS, 0, "", ""};

void record(const Error& error) {
  ThreadTexts& texts = thread_texts();
  texts.error_operand = error.operand();
  texts.error_message = printable(error.what());
  last_error = {static_cast<clgemm_status>(error.status()), error.opencl_code(),
                texts.error_operand.c_str(), texts.error_message.c_str()};
}

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const cl::Error& error) {
    return runtime::to_error(error);
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    return {Status::internal_error, error.what()};
  } catch (...) {
    return {Status::internal_error, "an unknown exception"};
  }
}

}  // namespace

// The caller's exit handlers and static destructors may still call the library.
ThreadTexts& thread_texts() { return platform::per_thread<ThreadTexts>(); }

clgemm_status record_exception() noexcept {
  try {
    record(current_error());
  } catch (...) {
    last_error = {CLGEMM_OUT_OF_RESOURCES, 0, "", "the host is out of memory"};
  }
  return last_error.status;
}

void check_size(std::size_t size, std::size_t first_size, const char* name) {
  constexpr std::size_t implausible = 4096;
  if (size < first_size || size > implausible) {
    throw Error(Status::invalid_argument,
                formatted("the size in {0} is {1}; set it to sizeof({0})", name, size));
  }
}

}  // namespace clgemm::api

const char* clgemm_version() { return CLGEMM_VERSION; }

const clgemm_error* clgemm_last_error() { return &clgemm::api::last_error; }

const char* clgemm_status_name(clgemm_status status) {
  switch (status) {
    case CLGEMM_SUCCESS: return "success";
    case CLGEMM_INVALID_ARGUMENT: return "invalid argument";
    case CLGEMM_INVALID_SHAPE: return "invalid shape";
    case CLGEMM_INVALID_STRIDE: return "invalid stride";
    case CLGEMM_INVALID_BUFFER: return "invalid buffer";
    case CLGEMM_BUFFER_TOO_SMALL: return "buffer too small";
    case CLGEMM_OVERLAP: return "overlap";
    case CLGEMM_UNSUPPORTED: return "unsupported";
    case CLGEMM_PLAN_REFUSED: return "plan refused";
    case CLGEMM_BUILD_FAILED: return "build failed";
    case CLGEMM_OUT_OF_RESOURCES: return "out of resources";
    case CLGEMM_NO_DEVICE: return "no device";
    case CLGEMM_OPENCL_ERROR: return "OpenCL error";
    case CLGEMM_INTERNAL_ERROR: return "internal error";
    default: return "unknown status";
  }
}
