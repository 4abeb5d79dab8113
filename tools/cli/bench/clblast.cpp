// CLBlast as installed, on the same queue as ours.
#include "cli/bench/blas_call.hpp"
#include "cli/bench/routine_contender.hpp"
#include "cli/memory.hpp"
#include "core/text.hpp"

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

/// CLBlast may copy every operand into a buffer of its own, and PoCL aborts if it cannot have one.
void require_room_for_copies(const Device& device, std::size_t bytes) {
  if (device.facts["kind"] == "cpu") require_spare_memory(bytes + platform::compilers_memory);
}

class ClBlast : public GemmContender {
 public:
  ClBlast(const Device& device, const Workload& workload)
      : GemmContender(workload),
        call_(in_blas_types(workload.product)),
        buffers_(device, workload) {
    require_room_for_copies(
        device, workload.a.bytes.size() + workload.b.bytes.size() + workload.c.bytes.size());
  }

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

constexpr Form forms[] = {
    {"dot", "", "n result x y"},
    {"dotc", "", "n result x y"},
    {"sum", "", "n result x"},
    {"asum", "", "n result x"},
    {"nrm2", "", "n result x"},
    {"iamax", "", "n result x"},
    {"iamin", "", "n result x"},
    {"imax", "", "n result x"},
    {"imin", "", "n result x"},
    {"axpy_list", "axpyBatched", "n alpha[] x[] y[] batch"},
    {"gemm_list", "gemmBatched", "order op_a op_b m n k alpha[] A[] B[] beta[] C[] batch"},
    {"im2col", "", "window image columns"},
    {"col2im", "", "window columns image"},
    {"convgemm", "", "window m batch image kernels result"},
};

class ClBlastRoutine : public RoutinePeer {
 public:
  ClBlastRoutine(const Device& device, Task& task)
      : RoutinePeer(task, {library(), describe_clblast(), symbol, cblas_constants, forms}),
        device_(device) {
    const Routine& routine = task.routine;
    if ((routine.has("x") && spec_.increment_x < 0) || (routine.has("y") && spec_.increment_y < 0))
      throw Unavailable("it has no negative increments");
    if (routine.has("window") && spec_.order != Order::row_major)
      throw Unavailable("its images are row-major");
    if (routine.name == "col2im" && spec_.beta != 0.0 && spec_.beta != 1.0)
      throw Unavailable("it adds to the image, and has no beta");
    std::size_t bytes = 0;
    buffers_.reserve(operands_.size());
    for (const exercise::Operand& operand : operands_) {
      buffers_.push_back(upload(device, operand.host));
      bytes += operand.host.bytes.size();
    }
    require_room_for_copies(device, bytes);
  }

  void finish() override { device_.queue.finish(); }

 private:
  static std::string symbol(const std::string& name) {
    return "CLBlast" + capitalised(name, name.starts_with('i') ? 1 : 0);
  }

  std::string framed(std::string arguments) const override { return arguments + " queue 0"; }

  void add(ForeignCall& call, std::string_view word, Index entry) override {
    if (word == "queue") return call.add_pointer(&device_.queue());
    if (word != "window") return RoutinePeer::add(call, word, entry);
    constexpr Index cross_correlation = 151;
    const auto& [height, width, flipped] = spec_.window;
    for (const Index value : {cross_correlation + flipped, spec_.k, height.image, width.image,
                              height.kernel, width.kernel, height.padding, width.padding,
                              height.stride, width.stride, height.dilation, width.dilation})
      call.add_integer(value);
  }

  void add_scalar(ForeignCall& call, Scalar value, Type type) override {
    call.add_value(value, type);
  }

  void add_place(ForeignCall& call, std::size_t operand, Index element) override {
    call.add_pointer(buffers_[operand]());
    call.add_integer(element);
  }

  void add_places(ForeignCall& call, std::size_t operand,
                  const std::vector<Index>& elements) override {
    call.add_pointer(buffers_[operand]());
    call.add_pointer(offsets_.emplace_back(elements.begin(), elements.end()).data());
    call.add_integer(operands_[operand].ld);
  }

  void make(const ForeignCall& call, Index) override {
    constexpr int not_implemented = -1024;
    const int status = call.make<int>();
    if (status == not_implemented) throw Unavailable("it does not implement this routine");
    if (status != 0) throw Unavailable(formatted("it returned {}", status));
  }

  void write(std::size_t operand) override {
    write_buffer(device_, buffers_[operand], operands_[operand].host.bytes);
  }

  void read(std::size_t operand, HostMatrix& result) override {
    read_buffer(device_, buffers_[operand], result.bytes);
  }

  const Device& device_;
  std::vector<cl::Buffer> buffers_;
  std::deque<std::vector<std::size_t>> offsets_;
};

}  // namespace

std::string describe_clblast() {
  // It has no call for its version, but its file is named for it.
  std::error_code unknown;
  const std::string file =
      std::filesystem::canonical(platform::file_at(library().find("CLBlastSgemm")), unknown)
          .filename();
  const std::size_t suffix = file.find(".so.");
  return formatted("CLBlast{}, with the tuning that it ships",
                   suffix == std::string::npos ? "" : " " + file.substr(suffix + 4));
}

std::unique_ptr<Contender> make_clblast(const Device& device, const Workload& workload) {
  return std::make_unique<ClBlast>(device, workload);
}

std::unique_ptr<Contender> make_clblast(const Device& device, Task& task) {
  return std::make_unique<ClBlastRoutine>(device, task);
}

}  // namespace clgemm::cli
