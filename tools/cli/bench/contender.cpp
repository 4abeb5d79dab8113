#include "cli/bench/contender.hpp"

namespace clgemm::cli::bench {
namespace {

class Ours : public Contender {
 public:
  Ours(const Device& device, std::shared_ptr<Task> task, const std::string& plan)
      : Contender(std::move(task)), device_(device), launch_(task_->load(device, plan)) {}

  void enqueue() override { launch_.enqueue(); }
  void finish() override { device_.queue.finish(); }
  std::string detail() const override { return last_plan(); }

 private:
  void write(std::size_t operand, const HostMatrix& from) override {
    write_buffer(device_, launch_.buffers[operand], from.bytes);
  }
  void read(std::size_t operand, HostMatrix& to) override {
    read_buffer(device_, launch_.buffers[operand], to.bytes);
  }

  const Device& device_;
  Task::Launch launch_;
};

}  // namespace

int Contender::prepare(int calls) {
  const int run = std::min(calls, task_->stamina);
  if (calls_made_ + run > task_->stamina) restore();
  calls_made_ += run;
  return run;
}

void Contender::restore() {
  for (std::size_t i = 0; i < task_->operands.size(); ++i)
    if (task_->operands[i].written) write(i, *task_->operands[i].host);
  finish();
  calls_made_ = 0;
}

Json Contender::findings() {
  std::vector<HostMatrix> results;
  for (std::size_t i = 0; i < task_->operands.size(); ++i) {
    if (!task_->operands[i].written) continue;
    const auto& [type, layout, bytes] = *task_->operands[i].host;
    // A copy is several times quicker into pages that are in place.
    read(i,
         results.emplace_back(exercise::poisoned(type, layout, std::ssize(bytes) / size_of(type))));
  }
  return task_->judge(std::move(results), peers_math_);
}

std::unique_ptr<Contender> make_ours(const Device& device, std::shared_ptr<Task> task,
                                     const std::string& plan) {
  return std::make_unique<Ours>(device, std::move(task), plan);
}

const OtherLibrary* library_named(std::string_view name) {
  for (const auto* library : {&openblas_peer, &mkl_peer, &onednn_peer, &ggml_peer, &clblast_peer,
                              &cublas_peer, &cublaslt_peer})
    if (library->name == name) return library;
  return nullptr;
}

}  // namespace clgemm::cli::bench
