#include "runtime/opencl.hpp"

#include "core/text.hpp"

namespace clgemm::runtime {
namespace {

std::string_view code_name(cl_int code) {
#define CLGEMM_NAME(constant) \
  case constant: return #constant
  switch (code) {
    CLGEMM_NAME(CL_DEVICE_NOT_AVAILABLE);
    CLGEMM_NAME(CL_COMPILER_NOT_AVAILABLE);
    CLGEMM_NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    CLGEMM_NAME(CL_OUT_OF_RESOURCES);
    CLGEMM_NAME(CL_OUT_OF_HOST_MEMORY);
    CLGEMM_NAME(CL_BUILD_PROGRAM_FAILURE);
    CLGEMM_NAME(CL_MISALIGNED_SUB_BUFFER_OFFSET);
    CLGEMM_NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    CLGEMM_NAME(CL_INVALID_VALUE);
    CLGEMM_NAME(CL_INVALID_DEVICE);
    CLGEMM_NAME(CL_INVALID_CONTEXT);
    CLGEMM_NAME(CL_INVALID_COMMAND_QUEUE);
    CLGEMM_NAME(CL_INVALID_MEM_OBJECT);
    CLGEMM_NAME(CL_INVALID_BINARY);
    CLGEMM_NAME(CL_INVALID_BUILD_OPTIONS);
    CLGEMM_NAME(CL_INVALID_PROGRAM_EXECUTABLE);
    CLGEMM_NAME(CL_INVALID_KERNEL_NAME);
    CLGEMM_NAME(CL_INVALID_ARG_SIZE);
    CLGEMM_NAME(CL_INVALID_WORK_GROUP_SIZE);
    CLGEMM_NAME(CL_INVALID_EVENT_WAIT_LIST);
    CLGEMM_NAME(CL_INVALID_EVENT);
    CLGEMM_NAME(CL_INVALID_OPERATION);
    CLGEMM_NAME(CL_INVALID_BUFFER_SIZE);
    CLGEMM_NAME(CL_INVALID_GLOBAL_WORK_SIZE);
    default: return "an OpenCL error";
  }
#undef CLGEMM_NAME
}

template <class Object>
Object ask(const cl::CommandQueue& queue, cl_command_queue_info question) {
  typename Object::cl_type answer = nullptr;
  check(clGetCommandQueueInfo(queue(), question, sizeof(void*), &answer, nullptr),
        "clGetCommandQueueInfo");
  return Object(answer, true);
}

}  // namespace

bool is_shortage(const cl::Error& error) {
  const cl_int code = error.err();
  return code == CL_OUT_OF_RESOURCES || code == CL_OUT_OF_HOST_MEMORY ||
         code == CL_MEM_OBJECT_ALLOCATION_FAILURE;
}

Error to_error(const cl::Error& error) {
  return {is_shortage(error) ? Status::out_of_resources : Status::opencl_error,
          formatted("{} failed with {} ({})", error.what(), code_name(error.err()), error.err()),
          {},
          error.err()};
}

cl::Context context_of(const cl::CommandQueue& queue) {
  return ask<cl::Context>(queue, CL_QUEUE_CONTEXT);
}

cl::Device device_of(const cl::CommandQueue& queue) {
  return ask<cl::Device>(queue, CL_QUEUE_DEVICE);
}

}  // namespace clgemm::runtime
