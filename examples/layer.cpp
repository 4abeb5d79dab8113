// A layer of a neural network, y = relu(x * transpose(w) + bias), through the C++ interface.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <clgemm/clgemm.hpp>

#include <iostream>
#include <vector>

int main() try {
  const cl::Device device(clgemm::select_device(), true);
  const cl::Context context(device);
  const cl::CommandQueue queue(context, device);
  const auto upload = [&](std::vector<float> values) {
    return cl::Buffer(context, CL_MEM_COPY_HOST_PTR, values.size() * sizeof(float), values.data());
  };
  const cl::Buffer x_buffer = upload({1, 2, 3, 4, 5, 6});   // 2 samples of 3 features
  const cl::Buffer w_buffer = upload({1, 0, -1, 1, 1, 1});  // 2 neurons of 3 weights
  const cl::Buffer bias_buffer = upload({1, 10});
  std::vector<float> y(4);
  const cl::Buffer y_buffer = upload(y);

  const clgemm::Handle blas(queue);
  const auto x = clgemm::row_major<float>(x_buffer, 2, 3);
  const auto w = clgemm::row_major<float>(w_buffer, 2, 3);
  clgemm::GemmOptions options;
  options.bias = clgemm::row_major<float>(bias_buffer, 1, 2);
  options.activation = clgemm::relu;
  clgemm::gemm(blas, 1.0, x, w.transposed(), 0.0, clgemm::row_major<float>(y_buffer, 2, 2),
               options);

  queue.enqueueReadBuffer(y_buffer, CL_TRUE, 0, y.size() * sizeof(float), y.data());
  std::cout << y[0] << ' ' << y[1] << '\n' << y[2] << ' ' << y[3] << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
