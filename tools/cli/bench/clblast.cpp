// CLBlast as installed, on the same queue as ours.
#include "cli/bench/peer.hpp"
#include "core/text.hpp"

#include <filesystem>

namespace clgemm::cli::bench {
namespace {

const Library& clblast() {
  static const Library loaded{"libclblast.so", "libclblast.so.1"};
  return loaded;
}

std::string describe_clblast(const Device&) {
  // It has no call for its version, but its file is named for it.
  std::error_code unknown;
  const char* path = platform::file_at(clblast().find("CLBlastSgemm"));
  const std::string file = std::filesystem::canonical(path, unknown).filename();
  const std::size_t suffix = file.find(".so.");
  return formatted("CLBlast{}, with the tuning that it ships",
                   suffix == std::string::npos ? "" : " " + file.substr(suffix + 4));
}

class ClBlast : public Peer {
 public:
  ClBlast(const Device& device, std::shared_ptr<Task> task)
      : Peer(std::move(task), clblast(), describe_clblast(device)), device_(device) {
    const std::string name = blas_name();
    const auto [suffix, words] = form();
    offer("CLBlast" + capitalised(name, name.starts_with('i') ? 1 : 0) + suffix,
          words + " queue event");
    refuse_what_it_lacks();
    std::size_t bytes = 0;
    for (const Task::Data& operand : task_->operands) {
      buffers_.push_back(upload(device, *operand.host));
      bytes += operand.host->bytes.size();
    }
    // It may copy every operand into a buffer of its own, and PoCL aborts if it cannot have one.
    if (device.is_cpu()) require_spare_memory(bytes + platform::compilers_memory);
  }

  void finish() override { device_.queue.finish(); }

 private:
  /// What follows BLAS's name, and the arguments.
  std::pair<std::string, std::string> form() const {
    const exercise::Routine& routine = call_.routine;
    if (call_.is_gemm() && call_.batch > 1) return {"StridedBatched", blas_words() + " batch"};
    if (routine.name == "axpy_list") return {"Batched", "n alpha[] x[] y[] batch"};
    if (routine.name == "gemm_list")
      return {"Batched", "order op_a op_b m n k alpha[] A[] B[] beta[] C[] batch"};
    if (routine.name == "im2col") return {"", "window image columns"};
    if (routine.name == "col2im") return {"", "window columns image"};
    if (routine.name == "convgemm") return {"", "window m batch image kernels result"};
    if (routine.has("result")) return {"", routine.has("y") ? "n result x y" : "n result x"};
    return {"", blas_words()};
  }

  void refuse_what_it_lacks() const {
    const exercise::Routine& routine = call_.routine;
    for (const char* vector : {"x", "y"})
      if (routine.has(vector) && call_.get<Place>(vector).step < 0)
        throw Unavailable("it has no negative increments");
    if (routine.has("window") && call_.get<Cblas>("order") != Cblas::row_major)
      throw Unavailable("its images are row-major");
    if (routine.name != "col2im") return;
    if (const Scalar beta = call_.get<Scalars>("beta").values[0]; beta != 0.0 && beta != 1.0)
      throw Unavailable("it adds to the image, and has no beta");
  }

  void add(const std::string& word) override {
    if (word == "queue") return function_.add(&device_.queue());
    if (word == "event") return function_.add<cl_event*>(nullptr);
    if (word != "window") return Peer::add(word);
    constexpr int cross_correlation = 151;
    const auto& [height, width, flipped] = call_.window;
    function_.add(cross_correlation + static_cast<int>(flipped));
    for (const Index value : {call_.get<Index>("k"), height.image, width.image, height.kernel,
                              width.kernel, height.padding, width.padding, height.stride,
                              width.stride, height.dilation, width.dilation})
      add_size(narrow(value));
  }

  void add_size(int size) override { function_.add<std::size_t>(size); }
  void add_scalars(const Scalars& scalars) override {
    function_.add_values(scalars.type, scalars.values);
  }

  void add_place(const Place& place) override {
    function_.add(buffers_[place.operand]());
    function_.add(offsets(place));
    if (place.step) add_size(narrow(*place.step));
    if (takes_strides()) function_.add<std::size_t>(place.stride);
  }

  void add_array(const Place& place) override {
    const std::vector<std::size_t> all = offsets(place);
    function_.add(buffers_[place.operand]());
    function_.add_array(std::as_bytes(std::span(all)));
    add_size(narrow(*place.step));
  }

  void take(double status, Index) override {
    constexpr int not_implemented = -1024;
    if (status == not_implemented) throw Unavailable("it does not implement this routine");
    if (status != 0) throw Unavailable(formatted("{} returned {:.0f}", way().symbol, status));
  }

  void write(std::size_t operand, const HostMatrix& from) override {
    write_buffer(device_, buffers_[operand], from.bytes);
  }
  void read(std::size_t operand, HostMatrix& to) override {
    read_buffer(device_, buffers_[operand], to.bytes);
  }

  const Device& device_;
  std::vector<cl::Buffer> buffers_;
};

}  // namespace

const OtherLibrary clblast_peer{"clblast", describe_clblast, make<ClBlast>};

}  // namespace clgemm::cli::bench
