#include "runtime/compiler.hpp"

#include <algorithm>

namespace clgemm::runtime {

cl::Program Compiler::from_binary(const cl::Context& context, const std::string& binary) const {
  return {context, {device}, {{binary.begin(), binary.end()}}};
}

void Compiler::compile(const cl::Program& program) const {
  check(clBuildProgram(program(), 1, &device(), options.c_str(), nullptr, nullptr),
        "clBuildProgram");
}

std::string Compiler::log_of(const cl::Program& program) const {
  try {
    std::string log = program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device);
    return log.erase(log.find_last_not_of(std::string_view("\0\n ", 3)) + 1);
  } catch (const cl::Error& error) {
    return to_error(error).what();
  }
}

std::string binary_of(const cl::Program& program) {
  // A program has a slot for each device of its context; only ours is filled.
  const auto binaries = program.getInfo<CL_PROGRAM_BINARIES>();
  const auto ours = std::ranges::find_if(binaries, [](const auto& one) { return !one.empty(); });
  if (ours == binaries.end()) throw cl::Error(CL_INVALID_BINARY, "clGetProgramInfo");
  return {ours->begin(), ours->end()};
}

}  // namespace clgemm::runtime
