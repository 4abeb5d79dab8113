// Every routine on devices with small limits, and on several at once.
#include "interfaces/routines/cases.hpp"
#include "support/temporary.hpp"

namespace clgemm::test {
namespace {

TEST_CASE("every routine keeps to the device's work-groups", "[.][limited_routines]") {
  SKIP_IF_SIMULATED();
  const Rig rig;
  if (rig.device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>() > 64)
    SKIP_TEST("the runtime's work-groups cannot be limited");
  check_each_case(rig, large, with_groups(all_interfaces));
}

TEST_CASE("each of two devices in one context gets programs of its own", "[.][two_devices]") {
  std::vector<cl::Device> devices;
  cl::Platform(device_under_test().getInfo<CL_DEVICE_PLATFORM>())
      .getDevices(CL_DEVICE_TYPE_ALL, &devices);
  if (devices.size() < 2) SKIP_TEST("the platform has one device");
  const cl::Context context(std::vector{devices[0], devices[1]});
  const auto rig_on = [&](const cl::Device& device) {
    Rig rig(context, 0);
    rig.device = device;
    rig.queue = cl::CommandQueue(context, device);
    rig.handle = Handle(rig.queue);
    return rig;
  };
  {
    // The second device fills the cache, and the first may load from it.
    const TemporaryFolder folder;
    const TemporaryVariable cold_cache("CLGEMM_CACHE_DIR", folder.path());
    const Rig first = rig_on(devices[0]), second = rig_on(devices[1]);
    for (const Rig* rig : {&second, &first, &second})
      for (const Interface& way : queued) way.run(*rig, {4, 3, 5});
    clear_drop_ins();
  }
  const Rig first = rig_on(devices[0]), second = rig_on(devices[1]);
  for_each_case(queued, always(small), [&](const Interface& way, const Call& spec) {
    for (const Rig* rig : {&first, &second}) {
      Exercise call(spec);
      way.run(*rig, call);
    }
  });
}

}  // namespace
}  // namespace clgemm::test
