// OpenBLAS, with all of its threads.
#include "cli/bench/cblas.hpp"
#include "cli/failure.hpp"
#include "core/text.hpp"

#include <thread>

namespace clgemm::cli::bench {
namespace {

/// OpenBLAS gives each thread a buffer, and tries for ever if it cannot.
void require_buffers(std::size_t count) {
  constexpr std::size_t with_its_stack = 137 << 20;
  if (!platform::has_spare_memory(count * with_its_stack)) throw Unavailable(out_of_memory());
}

struct OpenBlasLibrary : Library {
  OpenBlasLibrary() : Library{"libopenblas.so", "libopenblas.so.0"} {}

  /// As it was when the library was loaded.
  const int threads = call<int>("openblas_get_num_threads");
};

const OpenBlasLibrary& openblas() {
  static const OpenBlasLibrary loaded = [] {
    require_buffers(std::thread::hardware_concurrency());
    return OpenBlasLibrary();
  }();
  return loaded;
}

std::string describe_openblas(const Device&) {
  const std::string build = openblas().call<const char*>("openblas_get_config");
  return formatted("{}, {} kernel, {} threads",
                   build.substr(0, build.find(' ', build.find(' ') + 1)),
                   openblas().call<const char*>("openblas_get_corename"), openblas().threads);
}

class OpenBlas : public OnHost {
 public:
  OpenBlas(const Device& device, std::shared_ptr<Task> task)
      : OnHost(std::move(task), openblas(), describe_openblas(device), openblas().threads) {
    offer_cblas();
    const bool can_share = call_.is_gemm() && call_.batch > 1 && threads_ > 1;
    require_buffers(std::size_t{can_share ? 2U : 1U} * threads_);
  }

 private:
  void use_threads(int count) override { openblas().call<void>("openblas_set_num_threads", count); }
};

}  // namespace

const OtherLibrary openblas_peer{"openblas", describe_openblas, make<OpenBlas>, true};

}  // namespace clgemm::cli::bench
