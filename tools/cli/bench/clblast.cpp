// CLBlast as installed, on the same queue as ours.
#include "cli/bench/blas_call.hpp"
#include "core/text.hpp"

#include <dlfcn.h>

#include <cctype>
#include <filesystem>

namespace clgemm::cli {
namespace {

const SharedLibrary& library() {
  static const SharedLibrary loaded{"libclblast.so", "libclblast.so.1"};
  return loaded;
}

/// CLBlast takes complex scalars by value, as OpenCL's vector types.
template <class Real>
Real pass(Real value) {
  return value;
}
cl_float2 pass(std::complex<float> value) { return {{value.real(), value.imag()}}; }
cl_double2 pass(std::complex<double> value) { return {{value.real(), value.imag()}}; }

class ClBlast : public Contender {
 public:
  ClBlast(const Device& device, const Workload& workload)
      : call_(in_blas_types(workload.product)), buffers_(device, workload) {}

  void enqueue() override {
    with_blas_scalars(buffers_.workload.product, [&](char letter, auto alpha, auto beta) {
      const auto size = [](Index value) { return static_cast<std::size_t>(value); };
      const BlasCall::Matrix& a = call_.a;
      const BlasCall::Matrix& b = call_.b;
      const BlasCall::Matrix& c = call_.c;
      cl_mem first = call_.swapped ? buffers_.b() : buffers_.a();
      cl_mem second = call_.swapped ? buffers_.a() : buffers_.b();
      cl_command_queue queue = buffers_.device.queue();
      cl_event* const no_event = nullptr;
      const auto name = std::string("CLBlast") + static_cast<char>(std::toupper(letter)) + "gemm";
      const auto gemm = [&](const std::string& function, auto... rest) {
        return library_.call<int>(function, BlasCall::cblas_col_major, cblas_op(a.op),
                                  cblas_op(b.op), size(call_.m), size(call_.n), size(call_.k),
                                  pass(alpha), rest..., &queue, no_event);
      };
      const int status =
          call_.batch == 1
              ? gemm(name, first, size(a.offset), size(a.ld), second, size(b.offset), size(b.ld),
                     pass(beta), buffers_.c(), size(c.offset), size(c.ld))
              : gemm(name + "StridedBatched", first, size(a.offset), size(a.ld), size(a.stride),
                     second, size(b.offset), size(b.ld), size(b.stride), pass(beta), buffers_.c(),
                     size(c.offset), size(c.ld), size(c.stride), size(call_.batch));
      if (status != 0) throw Unavailable(formatted("{} returned {}", name, status));
    });
  }

  void finish() override { buffers_.device.queue.finish(); }
  reference::Verdict verify() override {
    return buffers_.workload.verify(buffers_.result(), in_strict_math(buffers_.workload.product));
  }
  std::string detail() const override { return describe_clblast(); }

 private:
  const SharedLibrary& library_ = library();
  BlasCall call_;
  Buffers buffers_;
};

}  // namespace

std::string describe_clblast() {
  // It has no call for its version, but its file is named for it.
  Dl_info origin{};
  std::error_code unknown;
  const std::string file = dladdr(library().find("CLBlastSgemm"), &origin) == 0
                               ? ""
                               : std::filesystem::canonical(origin.dli_fname, unknown).filename();
  const std::size_t suffix = file.find(".so.");
  return formatted("CLBlast{}, with the tuning that it ships",
                   suffix == std::string::npos ? "" : " " + file.substr(suffix + 4));
}

std::unique_ptr<Contender> make_clblast(const Device& device, const Workload& workload) {
  return std::make_unique<ClBlast>(device, workload);
}

}  // namespace clgemm::cli
