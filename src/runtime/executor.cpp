#include "runtime/executor.hpp"

#include "core/text.hpp"
#include "platform/processor.hpp"
#include "runtime/ptx_edit.hpp"
#include "runtime/trial.hpp"

namespace clgemm::runtime {
namespace {

/// To make and free a buffer takes a GPU as long as thousands of small entries of a list do.
constexpr std::size_t kept_upload_bytes = 1 << 20;

/// What has stopped the earlier tries at a call.
struct Setbacks {
  std::vector<std::pair<const Kernel*, Error>> refused;
  std::optional<std::pair<Index, Error>> scratch;  ///< The most that is still worth asking for.
};

}  // namespace

class Executor::Attempt final : public StepList {
 public:
  Attempt(Executor& executor, const Events& events, Setbacks& setbacks)
      : StepList(executor.runtime_.facts, executor.runtime_.context),
        executor_(executor),
        runtime_(executor.runtime_),
        events_(events),
        setbacks_(setbacks) {
    // Calls that share scratch take turns.
    lends_counters = !runtime_.out_of_order && runtime_.facts.kind == DeviceKind::cpu;
  }

  Index scratch_limit() const override { return runtime_.scratch_limit(); }

  std::optional<Error> why_no_room(Index bytes) override {
    if (is_rehearsal) return std::nullopt;
    if (setbacks_.scratch && bytes > setbacks_.scratch->first) return setbacks_.scratch->second;
    const std::scoped_lock lock(runtime_.mutex);
    return why_busy(bytes);
  }

  bool is_rehearsal = false;

  /// False after a setback.
  bool try_to_enqueue(std::string_view output) {
    const std::scoped_lock lock(runtime_.mutex);
    Progress progress;
    try {
      // Another thread may have taken the room since the steps were listed.
      if (const auto busy = scratch_bytes() > 0 ? why_busy(scratch_bytes()) : std::nullopt) {
        setbacks_.scratch.emplace(scratch_bytes() / 2, *busy);
        return false;
      }
      enqueue_on_scratch(progress);
      return true;
    } catch (const cl::Error& cause) {
      if (progress.wrote) throw Aborted(cause, output);
      // Other steps cannot mend a bad wait list or a lost device.
      if (!is_shortage(cause) || (scratch_bytes() == 0 && progress.kernel == nullptr)) throw;
      runtime_.scratch.release_idle();
      if (scratch_bytes() > 0) {
        setbacks_.scratch.emplace(scratch_bytes() / 2, to_error(cause));
      } else {
        setbacks_.refused.emplace_back(progress.kernel, to_error(cause));
      }
      return false;
    }
  }

 private:
  const Kernel& find_kernel(const Program& program, const char* name, const Proof& proof) override {
    const Kernel& found = executor_.kernel(program, name, proof);
    for (const auto& [refused, cause] : setbacks_.refused) {
      if (refused == &found) throw Error(cause);
    }
    return found;
  }

  UploadBuffer* upload_buffer(std::size_t bytes) override {
    if (runtime_.out_of_order || bytes > kept_upload_bytes) return nullptr;
    const std::scoped_lock lock(runtime_.mutex);
    cl::Buffer& kept = executor_.upload_buffer_.buffer;
    if (kept() == nullptr) kept = cl::Buffer(context(), CL_MEM_READ_ONLY, kept_upload_bytes);
    return &executor_.upload_buffer_;
  }

  std::optional<Error> why_busy(Index bytes) {
    const Index room = runtime_.scratch.room(events_.wait_for), limit = runtime_.scratch.limit();
    if (bytes <= room) return std::nullopt;
    return Error(Status::out_of_resources,
                 formatted("{} bytes of scratch are needed, and {} of the limit of {} are in use",
                           bytes, limit - room, limit));
  }

  void enqueue_on_scratch(Progress& progress) {
    ScratchPool::Block* block =
        scratch_bytes() > 0 ? &runtime_.scratch.take(scratch_bytes(), events_.wait_for) : nullptr;
    // Only events order the steps on an out-of-order queue, and the turns on a block.
    const bool tracked = runtime_.out_of_order && (block != nullptr || size() > 1);
    cl::Event last_step;
    cl::Event& last = block != nullptr ? block->last_use : last_step;
    Events events = events_;
    std::vector<cl_event> with_turn;
    if (last() != nullptr) {
      with_turn.assign(events.wait_for.begin(), events.wait_for.end());
      with_turn.push_back(last());
      events.wait_for = with_turn;
    }
    Chain chain(runtime_.queue, events, tracked ? &last : nullptr);
    if (empty()) chain.mark(runtime_.out_of_order);
    Scratch none;
    enqueue(chain, block != nullptr ? *block : none, progress);
    chain.hand_over();
  }

  Executor& executor_;
  Runtime& runtime_;
  const Events& events_;
  Setbacks& setbacks_;
};

void Executor::run(const Events& events, std::string_view output,
                   const std::function<void(StepList&)>& list_steps) {
  for (Setbacks setbacks;;) {
    Attempt attempt(*this, events, setbacks);
    list_steps(attempt);
    if (attempt.try_to_enqueue(output)) return;
  }
}

void Executor::rehearse(const std::function<void(StepList&)>& list_steps) {
  const Events none;
  Setbacks setbacks;
  Attempt attempt(*this, none, setbacks);
  attempt.is_rehearsal = true;
  list_steps(attempt);
}

const Kernel& Executor::kernel(const Program& program, const char* name, const Proof& proof) {
  std::unique_lock lock(runtime_.mutex);
  auto& kernels = kernels_[program.source];
  auto known = kernels.find(name);
  if (known == kernels.end()) {
    lock.unlock();
    try {
      Kernel built = build(program, name, proof);
      lock.lock();
      known = kernels.emplace(name, std::move(built)).first;
    } catch (const cl::Error& cause) {
      if (!is_shortage(cause)) throw;
      lock.lock();
      runtime_.scratch.release_idle();
      throw to_error(cause);
    } catch (const Error& error) {
      lock.lock();
      known = kernels.emplace(name, error).first;
    }
  }
  if (const auto* failure = std::get_if<Error>(&known->second)) throw *failure;
  return std::get<Kernel>(known->second);
}

Kernel Executor::build(const Program& program, const char* name, const Proof& proof) {
  // Every kernel that is launched comes by here. A refusal is no fault of the program's.
  if (program.reliance == Reliance::amx && !platform::obtain_amx())
    throw Error(Status::unsupported, "the system does not let this process use AMX");
  const auto run_proof = [&](const cl::Program& built, const cl::CommandQueue& queue) {
    return Trial::run(proof, built, queue, runtime_.facts);
  };
  const bool edited = program.reliance == Reliance::edited_ptx;
  return {
      runtime_.programs.get({.configuration = program.configuration,
                             .source = program.source.text(),
                             .kernel = name,
                             .proof = run_proof,
                             .edit = edited ? retarget_to_sm_90a : nullptr,
                             .isolated = edited || program.reliance == Reliance::more_local_memory,
                             .options = program.source.options()}),
      name, runtime_.device};
}

}  // namespace clgemm::runtime
