// What the device under test cannot do, and the skips that follow from it.
#pragma once

#include "support/catch.hpp"

#include <CL/opencl.hpp>
#include <clgemm/clgemm.hpp>

#define SKIP_IF_SIMULATED() \
  if (clgemm::test::is_simulated()) SKIP_TEST("this is too much work for a simulator")

#define SKIP_UNLESS_THREAD_SAFE() \
  if (clgemm::test::is_simulated()) SKIP_TEST("Oclgrind is not safe for threads")

#define SKIP_UNLESS_GATES_WORK() \
  if (clgemm::test::is_simulated()) SKIP_TEST("Oclgrind hangs in a flush behind a user event")

#define SKIP_UNLESS_BUILDS_MAY_FAIL() \
  if (clgemm::test::is_simulated()) SKIP_TEST("Oclgrind reports a failed build as a finding")

#define SKIP_IF_CRAMPED()         \
  if (clgemm::test::is_cramped()) \
  SKIP_TEST("the device's loops are too short or its work-groups too small")

namespace clgemm::test {

inline cl::Device device_under_test() { return cl::Device(select_device(), true); }

inline bool has_out_of_order_queues() {
  return (device_under_test().getInfo<CL_DEVICE_QUEUE_PROPERTIES>() &
          CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;
}

/// Whether the device is Oclgrind, which runs some ten thousand times slower than a CPU.
inline bool is_simulated() {
  static const bool simulated = contains(device_under_test().getInfo<CL_DEVICE_NAME>(), "Oclgrind");
  return simulated;
}

/// Whether it is rusticl on llvmpipe, whose limits rule out packed, direct and all large tiles.
inline bool is_cramped() {
  static const bool cramped = contains(device_under_test().getInfo<CL_DEVICE_NAME>(), "llvmpipe");
  return cramped;
}

inline bool is_intels_cpu() {
  const cl::Device device = device_under_test();
  return device.getInfo<CL_DEVICE_TYPE>() == CL_DEVICE_TYPE_CPU &&
         cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_NAME>() ==
             "Intel(R) OpenCL";
}

}  // namespace clgemm::test
