#include "runtime/programs.hpp"

#include "core/printable.hpp"
#include "core/text.hpp"
#include "platform/memory.hpp"
#include "runtime/compiler.hpp"
#include "runtime/ptx_edit.hpp"
#include "runtime/report.hpp"

#include <chrono>
#include <map>
#include <mutex>

namespace clgemm::runtime {

namespace {

/// Held through a build, whatever the context. Threads then build a program once, and other
/// contexts load it. That also spares PoCL 5, which aborts if a program's binary is asked for
/// while another context runs the same kernel.
std::mutex& build_mutex(const std::string& key) {
  static std::array<std::mutex, 61> mutexes;
  return mutexes[std::hash<std::string>{}(key) % mutexes.size()];
}

/// A CPU's driver compiles for the host, and virtual machines of one name differ in their features.
/// No kernel reads this macro. As an option it is in the keys of our cache, and of the driver's.
std::string processor_option(const DeviceFacts& device) {
  return device.processor.empty() ? "" : " -DPROCESSOR_" + device.processor;
}

}  // namespace

std::string build_options(const DeviceFacts& device, const Settings& settings) {
  std::string options = "-cl-std=CL1.2";
  // Oclgrind 21.10 cannot follow uninitialised values through LLVM's `freeze`, which comes from
  // the late passes that ThinLTO leaves out.
  if (device.is_oclgrind()) options += " -DOCLGRIND -flto=thin";
  // Intel's own driver addresses a buffer in 32 bits, unless it is told otherwise. It also lets a
  // program allocate more than the limit that it reports.
  if (device.kind == DeviceKind::gpu && device.platform.starts_with("Intel(R) OpenCL") &&
      device.global_memory > Index{1} << 32)
    options += " -cl-intel-greater-than-4GB-buffer-required";
  return settings.build_options.empty() ? options : options + " " + settings.build_options;
}

/// Guarded by its key's build_mutex.
struct Programs::Entry {
  struct Failure {
    std::string summary, report;
    cl_int code;
  };

  cl::Program program;
  std::set<std::string, std::less<>> proved;  ///< Its kernels that may be let out.
  std::optional<Failure> failure;
};

/// The programs of one context and device.
struct Programs::Shared {
  Shared(cl::Context its_context, cl::Device its_device)
      : context(std::move(its_context)), device(std::move(its_device)) {}

  // Holding the context keeps its address from being given to a new one while this is in use.
  cl::Context context;
  cl::Device device;
  std::mutex mutex;
  std::map<std::string, Entry> entries;

  static std::shared_ptr<Shared> of(const cl::Context& context, const cl::Device& device) {
    struct Registry {
      std::mutex mutex;
      std::map<std::pair<cl_context, cl_device_id>, std::weak_ptr<Shared>> sets;
    };
    static Registry& registry = *new Registry;  // outlives handles in the caller's static objects
    const std::scoped_lock lock(registry.mutex);
    std::erase_if(registry.sets, [](const auto& known) { return known.second.expired(); });
    std::weak_ptr<Shared>& known = registry.sets[{context(), device()}];
    std::shared_ptr<Shared> shared = known.lock();
    if (!shared) known = shared = std::make_shared<Shared>(context, device);
    return shared;
  }

  Entry& entry(const std::string& key) {
    const std::scoped_lock lock(mutex);
    return entries[key];
  }
};

/// One try at settling an entry. Its messages wait until the build's lock is let go.
class Programs::Attempt {
 public:
  Attempt(Programs& programs, const ProgramRequest& request, const std::string& key, Entry& entry)
      : programs_(programs),
        shared_(*programs.shared_),
        compiler_{shared_.device, programs.options_ + request.options},
        request_(request),
        key_(key),
        entry_(entry) {}

  void run() {
    const auto start = std::chrono::steady_clock::now();
    with_cache([&](const DiskCache& disk) {
      disk.check_usable();
      cache_is_usable_ = true;
    });
    if (has_faulted())
      return fail({}, "faulted before; clear the program cache to try it again", 0);
    const bool is_new = entry_.proved.empty();
    // Only what has passed a proof goes to the disk, or comes from there.
    const bool uses_disk = cache_is_usable_ && request_.proof;
    const bool loaded = uses_disk && entry_.program() == nullptr && load();
    if (!loaded && !platform::has_spare_memory())
      throw cl::Error(CL_OUT_OF_HOST_MEMORY, "clBuildProgram");
    if (!loaded) build();
    // After the proof, since some runtimes finish compiling only at the first launch.
    if (is_new && !loaded && !entry_.failure && uses_disk) {
      with_cache([&](const DiskCache& disk) {
        disk.store(key_, binary_of(entry_.program), label(DiskCache::Kind::program));
      });
    }
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
    programs_.counts_.seconds += spent.count();
    if (!is_new || entry_.failure) return;
    const char* deed = loaded ? "loaded" : request_.proof ? "built" : "compiled";
    std::string message =
        formatted("{} {} in {:.3f} s", deed, request_.configuration, spent.count());
    if (const std::string log = compiler_.log_of(entry_.program); !log.empty())
      message += "\n" + log;
    messages.emplace_back(Level::info, message);
  }

  std::vector<std::pair<Level, std::string>> messages;

 private:
  /// Nothing that goes wrong with the cache is worse than a warning.
  template <class Use>
  void with_cache(Use use) {
    const auto warn = [&](const char* cause) {
      messages.emplace_back(Level::warning, "bypassing the program cache: " + printable(cause));
    };
    try {
      use(programs_.disk_);
    } catch (const cl::Error& error) {
      warn(to_error(error).what());
    } catch (const Error&) {
      throw;
    } catch (const std::runtime_error& error) {
      warn(error.what());
    }
  }

  /// Returns what came out wrong, if anything.
  std::optional<std::string> prove(const cl::Program& program, bool isolated) {
    if (!request_.proof) return std::nullopt;
    Verdict verdict = run_proof(program, isolated);
    if (verdict.wrong) return verdict.wrong;
    if (!verdict.kernels.contains(request_.kernel))
      throw Error(Status::internal_error,
                  formatted("the proof of {} does not run it", request_.kernel));
    entry_.proved.merge(verdict.kernels);
    return std::nullopt;
  }

  Verdict run_proof(const cl::Program& program, bool isolated) {
    if (!isolated)
      return request_.proof(program, cl::CommandQueue(shared_.context, shared_.device));
    // A context takes memory, and the device may have none to spare.
    cl::Context context(clCreateContext(nullptr, 1, &shared_.device(), nullptr, nullptr, nullptr));
    if (context() == nullptr) context = cl::Context(shared_.context);
    const cl::CommandQueue queue(context, shared_.device);
    const cl::Program copy = compiler_.from_binary(context, binary_of(program));
    compiler_.compile(copy);
    try {
      return request_.proof(copy, queue);
    } catch (const cl::Error& cause) {
      if (clFinish(queue()) == CL_SUCCESS) throw;
      const std::string what = to_error(cause).what();
      with_cache([&](const DiskCache& disk) {
        disk.store(fault_key(), what, label(DiskCache::Kind::fault));
      });
      return {what + ", and the device is lost"};
    }
  }

  /// On NVIDIA's driver a fault ends every context of the process. The next process is spared.
  std::string fault_key() const { return "a fault of\n" + key_; }

  DiskCache::Label label(DiskCache::Kind kind) const {
    return {kind, device_and_driver(programs_.facts_), request_.configuration};
  }

  bool has_faulted() {
    bool faulted = false;
    if (request_.isolated && cache_is_usable_)
      with_cache([&](const DiskCache& disk) { faulted = disk.load(fault_key()).has_value(); });
    return faulted;
  }

  bool load() {
    with_cache([&](const DiskCache& disk) {
      const std::optional<std::string> binary = disk.load(key_);
      if (!binary) return;
      cl::Program program = compiler_.from_binary(shared_.context, *binary);
      compiler_.compile(program);
      // The cache has only programs that have passed, and a context takes tenths of a second.
      if (const auto wrong = prove(program, false))
        throw std::runtime_error("a cached program: " + *wrong);
      entry_.program = std::move(program);
      ++programs_.counts_.loaded;
    });
    return entry_.program() != nullptr;
  }

  /// Whether the error says nothing of the program, however often it comes.
  bool is_beside_the_point(const cl::Error& cause) const {
    const bool refused_launch = request_.isolated && cause.err() == CL_OUT_OF_RESOURCES &&
                                cause.what() == std::string_view("clEnqueueNDRangeKernel");
    return (is_shortage(cause) && !refused_launch) || cause.err() == CL_DEVICE_NOT_AVAILABLE ||
           cause.err() == CL_COMPILER_NOT_AVAILABLE;
  }

  void build() {
    // A program is here already if its proof was put off, cut short or of other kernels.
    if (entry_.program() == nullptr) ++programs_.counts_.built;
    // One hiccup of the driver must not cost the context its best program for good.
    for (bool is_last_try = false;; is_last_try = true) {
      cl::Program draft;
      try {
        if (entry_.program() == nullptr) {
          compile(draft);
          entry_.program = std::move(draft);
        }
        if (const auto wrong = prove(entry_.program, request_.isolated))
          return fail(entry_.program, "failed its proof: " + *wrong, 0);
        return;
      } catch (const EditFailure& cause) {
        return fail(draft, formatted("could not be edited: {}", cause.what()), 0);
      } catch (const cl::Error& cause) {
        if (is_beside_the_point(cause)) throw;
        if (!is_last_try) continue;
        const std::string what = to_error(cause).what();
        if (entry_.program() == nullptr)
          return fail(draft, "failed to build: " + what, cause.err());
        return fail(entry_.program, "failed its proof: " + what, cause.err());
      }
    }
  }

  /// After a failure, `draft` is the program that has the log.
  void compile(cl::Program& draft) const {
    draft = cl::Program(shared_.context, request_.source);
    compiler_.compile(draft);
    if (request_.edit == nullptr) return;
    draft = compiler_.from_binary(shared_.context, request_.edit(binary_of(draft)));
    compiler_.compile(draft);
  }

  void fail(const cl::Program& program, const std::string& what, cl_int code) {
    std::string summary = printable(formatted("{} {}", request_.configuration, what));
    const std::string details =
        report_details(programs_.facts_, request_.configuration, compiler_.options,
                       program() == nullptr ? "" : compiler_.log_of(program), request_.source);
    with_cache([&](const DiskCache& disk) {
      const std::string path = disk.store_report(key_, summary + "\n" + details).string();
      summary += formatted(" (report: {})", printable(path));
    });
    entry_.failure = {summary, summary + "\n" + details, code};
    entry_.program = {};
  }

  Programs& programs_;
  const Shared& shared_;
  const Compiler compiler_;
  const ProgramRequest& request_;
  const std::string& key_;
  Entry& entry_;
  bool cache_is_usable_ = false;
};

Programs::Programs(const cl::Context& context, const cl::Device& device, const DeviceFacts& facts,
                   const Settings& settings, Log& log)
    : shared_(Shared::of(context, device)),
      facts_(facts),
      options_(build_options(facts, settings) + processor_option(facts)),
      disk_(settings.cache_folder),
      log_(log) {}

cl::Program Programs::get(const ProgramRequest& request) {
  const std::string key =
      formatted("{}\n{}\n{}\n{}\n{}{}\n{}", facts_.name, facts_.version, facts_.driver,
                facts_.platform_version, options_, request.options, request.source);
  Entry& entry = shared_->entry(key);
  Attempt attempt(*this, request, key, entry);
  std::unique_lock lock(build_mutex(key));
  const bool is_ready =
      request.proof ? entry.proved.contains(request.kernel) : entry.program() != nullptr;
  if (!entry.failure && !is_ready) attempt.run();
  const std::optional<Entry::Failure> failure = entry.failure;
  cl::Program program = entry.program;
  lock.unlock();

  for (const auto& [level, message] : attempt.messages) log_.write(level, message);
  if (!failure) return program;
  log_.write(Level::error, failure->report);
  throw Error(Status::build_failed, failure->summary, {}, failure->code);
}

}  // namespace clgemm::runtime
