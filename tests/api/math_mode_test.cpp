// How a call comes by its f32 math mode.
#include "support/rig.hpp"
#include "support/temporary.hpp"

#include <unistd.h>

#include <cmath>
#include <cstdio>

namespace clgemm::test {
namespace {

/// The mode in the log line of an empty product, on a handle created under this variable.
std::string logged_mode(const std::string& variable, F32Math option, Type type = Type::f32) {
  const TemporaryVariable math("CLGEMM_F32_MATH", variable);
  const TemporaryVariable log("CLGEMM_LOG", "calls");
  const Rig rig;
  const TemporaryVariable too_late("CLGEMM_F32_MATH", "not read again");
  const TemporaryFolder folder;
  std::FILE* file = std::fopen((folder / "log").c_str(), "w");
  REQUIRE(file != nullptr);
  const int standard_error = dup(STDERR_FILENO);
  dup2(fileno(file), STDERR_FILENO);
  const Error error =
      error_of([&] { Product(rig, {.m = 0, .type = type, .math = option}).enqueue(); });
  dup2(standard_error, STDERR_FILENO);
  close(standard_error);
  std::fclose(file);

  REQUIRE(error.status() == Status::success);
  const std::string line = read_file(folder / "log");
  const std::size_t start = line.find(" math=") + 6;
  return line.substr(start, line.find_first_of(" \n", start) - start);
}

TEST_CASE("the variable sets the math mode and a call overrides it") {
  CHECK(logged_mode("", F32Math::by_default) == "strict");
  for (const std::string name : {"strict", "split", "tf32"})
    CHECK(logged_mode(name, F32Math::by_default) == name);
  CHECK(logged_mode("", F32Math::split) == "split");
  CHECK(logged_mode("split", F32Math::tf32, Type::c32) == "tf32");
  CHECK(logged_mode("tf32", F32Math::strict) == "strict");
  CHECK(logged_mode("tf32", F32Math::split, Type::bf16) == "strict");
}

TEST_CASE("a variable that names no math mode leaves no handle") {
  const Rig rig;
  const std::string value = GENERATE(as<std::string>{}, "fast", "TF32", "default");
  const TemporaryVariable math("CLGEMM_F32_MATH", value);
  clgemm_handle handle = rig.handle.get();
  CHECK(clgemm_create(rig.queue(), &handle) == CLGEMM_INVALID_ARGUMENT);
  CHECK(handle == nullptr);
  CHECK(clgemm_last_error()->message ==
        "CLGEMM_F32_MATH is \"" + value + "\", but must be strict, split or tf32");
}

TEST_CASE("a CPU gives the bits of strict in every math mode and from one program") {
  const Rig rig;
  if (rig.device.getInfo<CL_DEVICE_TYPE>() != CL_DEVICE_TYPE_CPU) SKIP_TEST("the device is no CPU");
  const auto multiply = [&](F32Math math) {
    Product product(rig, {.m = 33, .n = 35, .k = 37, .math = math});
    for (Operand* operand : {&product.a, &product.b}) {
      operand->host.generate([](Index, Index row, Index col) {
        return std::sin(static_cast<double>(41 * row + col));
      });
    }
    product.enqueue();
    return values_of(product.download());
  };
  const std::vector<double> strict = multiply(F32Math::strict);
  CHECK(multiply(F32Math::split) == strict);
  CHECK(multiply(F32Math::tf32) == strict);
  const Statistics statistics = rig.handle.statistics();
  CHECK(statistics.programs_built + statistics.programs_loaded == 1);
}

}  // namespace
}  // namespace clgemm::test
