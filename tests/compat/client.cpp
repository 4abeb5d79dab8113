// A program for CLBlast, which is built with our headers and with CLBlast's own.
#include <CL/opencl.hpp>

#include <clblast.h>
#include <clblast_c.h>

#include <complex>
#include <iostream>
#include <vector>

// A C function cannot be declared in two ways, so this holds each of ours to the header's.
#undef CLBLAST_VERSION_MINOR
#undef CLBLAST_VERSION_PATCH
#include <clgemm/compat/clblast_tables.h>
#define CLBLAST_ENUM(name) CLBlast##name
#define DECLARE_AGAIN(P, T, Name, name, ...) \
  extern "C" CLBlastStatusCode CLBlast##name(__VA_ARGS__, cl_command_queue* queue, cl_event* event);
CLBLAST_ROUTINES(DECLARE_AGAIN, cl_float2, cl_double2)

int main() {
  const cl::Context context(CL_DEVICE_TYPE_ALL);
  cl::CommandQueue queue(context);
  const auto upload = [&](std::vector<float> values) -> cl::Buffer {
    return {context, values.begin(), values.end(), false};
  };
  const auto print = [&](const cl::Buffer& buffer) {
    float v[4];
    queue.enqueueReadBuffer(buffer, CL_TRUE, 0, sizeof v, v);
    std::cout << v[0] << ' ' << v[1] << ' ' << v[2] << ' ' << v[3] << '\n';
  };
  const cl::Buffer a = upload({1, 2, 3, 4, 5, 6}), b = upload({7, 8, 9, 10, 11, 12});
  const cl::Buffer c = upload({0, 0, 0, 0});

  using clblast::Transpose;
  if (clblast::Gemm(clblast::Layout::kRowMajor, Transpose::kNo, Transpose::kNo, 2, 2, 3, 1.0F, a(),
                    0, 3, b(), 0, 2, 0.0F, c(), 0, 2, &queue()) != clblast::StatusCode::kSuccess)
    return 1;
  print(c);

  const cl::Buffer z = upload({7, 11, 10, 14});
  if (CLBlastCscal(2, cl_float2{{0, 2}}, z(), 0, 1, &queue(), nullptr) != CLBlastSuccess) return 2;
  print(z);

  if (clblast::Amax<std::complex<float>>(3, c(), 0, a(), 0, 1, &queue()) !=
      clblast::StatusCode::kSuccess)
    return 3;
  cl_uint index = 0;
  queue.enqueueReadBuffer(c, CL_TRUE, 0, sizeof index, &index);
  std::cout << index << '\n';
}
