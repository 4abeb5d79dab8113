// A program written for clBLAS, which knows nothing of libclgemm: C = transpose(A) * B, all ones.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>

#include <clBLAS.h>

#include <iostream>
#include <vector>

int main() try {
  constexpr size_t n = 10;
  const cl::Context context(CL_DEVICE_TYPE_ALL);
  cl::CommandQueue queue(context);
  std::vector<float> values(n * n, 1);
  const cl::Buffer a(context, values.begin(), values.end(), true);
  const cl::Buffer b(context, values.begin(), values.end(), true);
  const cl::Buffer c(context, CL_MEM_READ_WRITE, values.size() * sizeof(float));

  clblasSetup();
  cl::Event done;
  const clblasStatus status =
      clblasSgemm(clblasColumnMajor, clblasTrans, clblasNoTrans, n, n, n, 1, a(), 0, n, b(), 0, n,
                  0, c(), 0, n, 1, &queue(), 0, nullptr, &done());
  if (status != clblasSuccess) throw cl::Error(status, "clblasSgemm");
  done.wait();
  clblasTeardown();

  cl::copy(queue, c, values.begin(), values.end());
  for (size_t row = 0; row < n; ++row) {
    for (size_t col = 0; col < n; ++col)
      std::cout << values[row + col * n] << (col + 1 < n ? ' ' : '\n');
  }
} catch (const cl::Error& error) {
  std::cerr << error.what() << " failed with " << error.err() << '\n';
  return 1;
}
