#include "runtime/programs.hpp"

#include "core/text.hpp"
#include "runtime/program_source.hpp"

#include <algorithm>
#include <chrono>
#include <map>
#include <mutex>

namespace clgemm::runtime {

namespace {

/// Held through a build, whatever the context. Threads then build a program once, and other
/// contexts load it. That also spares PoCL 5, which aborts if a program's binary is asked for while
/// another context runs the same kernel.
std::mutex& build_mutex(const std::string& key) {
  static std::array<std::mutex, 61> mutexes;
  return mutexes[std::hash<std::string>{}(key) % mutexes.size()];
}

}  // namespace

/// Guarded by its key's build_mutex.
struct Programs::Entry {
  struct Failure {
    std::string summary, report;
    cl_int code;
  };

  cl::Program program;
  bool proven = false;
  std::optional<Failure> failure;
};

struct Programs::Shelf {
  // Holding the context keeps its address from being given to a new one while the shelf is in use.
  cl::Context context;
  cl::Device device;
  std::mutex mutex;
  std::map<std::string, Entry> entries;

  static std::shared_ptr<Shelf> of(const cl::Context& context, const cl::Device& device) {
    struct Registry {
      std::mutex mutex;
      std::map<std::pair<cl_context, cl_device_id>, std::weak_ptr<Shelf>> shelves;
    };
    static Registry& registry = *new Registry;  // outlives handles in the caller's static objects
    const std::scoped_lock lock(registry.mutex);
    std::erase_if(registry.shelves, [](const auto& known) { return known.second.expired(); });
    std::weak_ptr<Shelf>& known = registry.shelves[{context(), device()}];
    std::shared_ptr<Shelf> shelf = known.lock();
    if (!shelf) {
      known = shelf = std::make_shared<Shelf>();
      shelf->context = context;
      shelf->device = device;
    }
    return shelf;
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
        shelf_(*programs.shelf_),
        request_(request),
        key_(key),
        entry_(entry) {}

  void run() {
    const auto start = std::chrono::steady_clock::now();
    const bool loaded = entry_.program() == nullptr && load();
    if (!loaded) build();
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
    programs_.counts_.seconds += spent.count();
    if (!entry_.proven) return;
    std::string message = formatted("{} {} in {:.3f} s", loaded ? "loaded" : "built",
                                    request_.configuration, spent.count());
    if (const std::string log = log_of(entry_.program); !log.empty()) message += "\n" + log;
    messages.emplace_back(Level::info, message);
  }

  std::vector<std::pair<Level, std::string>> messages;

 private:
  /// Nothing that goes wrong with the cache is worse than a warning.
  template <class Use>
  void with_cache(Use use) {
    const auto warn = [&](const char* cause) {
      messages.emplace_back(Level::warning, formatted("bypassing the program cache: {}", cause));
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

  std::optional<std::string> prove(const cl::Program& program) const {
    return request_.proof(program, cl::CommandQueue(shelf_.context, shelf_.device));
  }

  bool load() {
    with_cache([&](const DiskCache& disk) {
      disk.check_usable();
      cache_is_usable_ = true;
      const std::optional<std::string> binary = disk.load(key_);
      if (!binary) return;
      const cl::Program program(shelf_.context, {shelf_.device},
                                {{binary->begin(), binary->end()}});
      program.build({shelf_.device}, programs_.options_.c_str());
      if (const auto wrong = prove(program))
        throw std::runtime_error("a cached program: " + *wrong);
      entry_.program = program;
      entry_.proven = true;
      ++programs_.counts_.loaded;
    });
    return entry_.proven;
  }

  void build() {
    // A program whose proof was cut short by a lack of resources is still here.
    cl::Program program = entry_.program;
    try {
      if (program() == nullptr) {
        program = cl::Program(shelf_.context, request_.source);
        ++programs_.counts_.built;
        check(clBuildProgram(program(), 1, &shelf_.device(), programs_.options_.c_str(), nullptr,
                             nullptr),
              "clBuildProgram");
        entry_.program = program;
      }
      if (const auto wrong = prove(program)) return fail(program, "failed its proof: " + *wrong, 0);
    } catch (const cl::Error& cause) {
      const Error error = to_error(cause);
      if (error.status() == Status::out_of_resources) throw;
      const char* stage = entry_.program() == nullptr ? "failed to build" : "failed its proof";
      return fail(program, formatted("{}: {}", stage, error.what()), cause.err());
    }
    entry_.proven = true;
    // After the proof, since some runtimes finish compiling only at the first launch.
    if (cache_is_usable_)
      with_cache([&](const DiskCache& disk) { disk.store(key_, binary_of(program)); });
  }

  /// A program has a slot for each device of its context; only ours is filled.
  std::string binary_of(const cl::Program& program) const {
    const auto binaries = program.getInfo<CL_PROGRAM_BINARIES>();
    const auto ours = std::ranges::find_if(binaries, [](const auto& one) { return !one.empty(); });
    if (ours == binaries.end()) throw std::runtime_error("the driver gives no program binary");
    return {ours->begin(), ours->end()};
  }

  std::string log_of(const cl::Program& program) const {
    try {
      std::string log = program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(shelf_.device);
      return log.erase(log.find_last_not_of(std::string_view("\0\n ", 3)) + 1);
    } catch (const cl::Error& error) {
      return to_error(error).what();
    }
  }

  void fail(const cl::Program& program, const std::string& what, cl_int code) {
    const DeviceFacts& device = programs_.facts_;
    std::string summary = formatted("{} {}", request_.configuration, what);
    const std::string details = formatted(
        "device: {} ({})\ndriver: {} ({})\nconfiguration: {}\noptions: {}\n\n"
        "compiler log:\n{}\n\nsource:\n{}",
        device.name, device.version, device.driver, device.platform_version, request_.configuration,
        programs_.options_, log_of(program), with_line_numbers(request_.source));
    with_cache([&](const DiskCache& disk) {
      summary +=
          formatted(" (report: {})", disk.store_report(key_, summary + "\n" + details).string());
    });
    entry_.program = {};
    entry_.failure = {summary, summary + "\n" + details, code};
  }

  Programs& programs_;
  const Shelf& shelf_;
  const ProgramRequest& request_;
  const std::string& key_;
  Entry& entry_;
  bool cache_is_usable_ = false;
};

Programs::Programs(const cl::Context& context, const cl::Device& device, const DeviceFacts& facts,
                   const Settings& settings, Log& log)
    : shelf_(Shelf::of(context, device)),
      facts_(facts),
      options_("-cl-std=CL1.2" +
               (settings.build_options.empty() ? "" : " " + settings.build_options)),
      disk_(settings.cache_folder),
      log_(log) {}

cl::Program Programs::get(const ProgramRequest& request) {
  const std::string key =
      formatted("{}\n{}\n{}\n{}\n{}\n{}", facts_.name, facts_.version, facts_.driver,
                facts_.platform_version, options_, request.source);
  Entry& entry = shelf_->entry(key);
  Attempt attempt(*this, request, key, entry);
  {
    const std::scoped_lock lock(build_mutex(key));
    if (!entry.proven && !entry.failure) attempt.run();
  }
  // A settled entry never changes again.
  for (const auto& [level, message] : attempt.messages) log_.write(level, message);
  if (entry.failure) {
    log_.write(Level::error, entry.failure->report);
    throw Error(Status::build_failed, entry.failure->summary, {}, entry.failure->code);
  }
  return entry.program;
}

}  // namespace clgemm::runtime
