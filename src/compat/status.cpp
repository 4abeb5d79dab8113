#include "compat/status.hpp"

#include <CL/opencl.hpp>

#include <string_view>

namespace clgemm::compat {

void check(clgemm_status status) {
  if (status == CLGEMM_SUCCESS) return;
  const clgemm_error& error = *clgemm_last_error();
  require(status != CLGEMM_BUILD_FAILED, CL_BUILD_PROGRAM_FAILURE);
  check_cl(error.opencl_code);
  switch (status) {
    case CLGEMM_INVALID_ARGUMENT: throw Refusal{CL_INVALID_VALUE};
    case CLGEMM_INVALID_SHAPE: throw Refusal{invalid_dimension};
    case CLGEMM_INVALID_BUFFER: throw Refusal{CL_INVALID_MEM_OBJECT};
    case CLGEMM_OUT_OF_RESOURCES: throw Refusal{CL_OUT_OF_RESOURCES};
    case CLGEMM_UNSUPPORTED: {
      const bool lacks_f64 = std::string_view(error.message).find("fp64") != std::string_view::npos;
      throw Refusal{lacks_f64 ? no_double_precision : CL_INVALID_OPERATION};
    }
    default: throw Refusal{unknown_error};
  }
}

int status_of_exception() noexcept try { throw; } catch (const Refusal& refusal) {
  return refusal.status;
} catch (const cl::Error& error) {
  return error.err();
} catch (const std::bad_alloc&) {
  return CL_OUT_OF_HOST_MEMORY;
} catch (...) {
  return unknown_error;
}

}  // namespace clgemm::compat
