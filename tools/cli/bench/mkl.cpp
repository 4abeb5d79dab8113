// Intel's MKL: CBLAS, with strided batches and products of 16-bit types and bytes.
#include "cli/bench/cblas.hpp"
#include "cli/child.hpp"
#include "core/text.hpp"
#include "platform/process.hpp"
#include "platform/threads.hpp"

namespace clgemm::cli::bench {
namespace {

struct MklLibrary : Library {
  MklLibrary() : Library{"libmkl_rt.so.3", "libmkl_rt.so.2", "libmkl_rt.so"} {
    constexpr int with_32_bit_sizes = 0;  // Whatever MKL_INTERFACE_LAYER says.
    if (has("MKL_Set_Interface_Layer")) call<int>("MKL_Set_Interface_Layer", with_32_bit_sizes);
    own_threads = threads = call<int>("MKL_Get_Max_Threads");
    if (platform::environment("MKL_NUM_THREADS").empty() &&
        platform::environment("OMP_NUM_THREADS").empty())
      threads = std::max(threads, platform::count_cores().allowed);
  }

  int own_threads;  ///< Left to itself, it takes one for each physical core.
  int threads;
};

/// Why it must not be loaded here, if so.
std::string& mkl_mishap() {
  static std::string found;
  return found;
}

const MklLibrary& mkl() {
  if (!mkl_mishap().empty()) throw Unavailable(mkl_mishap());
  static const MklLibrary loaded;
  return loaded;
}

/// Those that its kernels are for. On other makers' it may take generic ones.
std::string mkl_processors() {
  struct {
    std::array<int, 4> numbers;
    const char *status, *build, *processor, *platform;
  } version{};
  if (mkl().has("MKL_Get_Version")) mkl().call<void>("MKL_Get_Version", &version);
  return version.processor != nullptr ? version.processor : "unknown processors";
}

std::string describe_mkl(const Device&) {
  // "Intel(R) oneAPI Math Kernel Library Version 2024.2-Product Build ..."
  std::array<char, 256> text{};
  mkl().call<void>("MKL_Get_Version_String", text.data(), int{text.size() - 1});
  std::string_view version = text.data();
  version.remove_prefix(std::min(version.find_first_of("0123456789"), version.size()));
  return formatted("MKL {} for {}, {} threads", version.substr(0, version.find_first_of("- ")),
                   mkl_processors(), mkl().threads);
}

class Mkl : public OnHost {
 public:
  Mkl(const Device& device, std::shared_ptr<Task>&& task)
      : OnHost(task->as_mkl_takes_it(), mkl(), describe_mkl(device), mkl().threads) {
    if (call_.is_gemm() && is_integer(call_.type)) {
      offer_bytes();
    } else if (call_.is_gemm() && is_16_bit(call_.type)) {
      offer_products(formatted("cblas_gemm_{0}{0}f32", name_of(call_.type)), blas_words(),
                     task_ == task ? "" : "; C in f32");
    } else {
      offer_cblas();
      if (call_.is_gemm() && call_.batch > 1) offer_strided();
    }
    if (mkl().own_threads > 1 && mkl().own_threads < threads_)
      offer_each_with(mkl().own_threads, formatted("; on {} of them", mkl().own_threads));
  }

 private:
  void offer_bytes() {
    for (const char* word : {"alpha", "beta"})
      std::get<Scalars>(call_.arguments[word]).type = Type::f32;
    constexpr Index one_offset_for_all = 173;
    call_.arguments.insert({{"fixed", one_offset_for_all}, {"zero", Index{0}}});
    offer_products("cblas_gemm_s8u8s32",
                   "order op_a op_b fixed m n k alpha A zero B zero beta C no_offset",
                   "; s8 by u8, on inputs without their sign bits");
  }

  /// It refuses matrices that overlap, and says so on standard output.
  void offer_strided() {
    const auto is_apart = [&](const char* matrix, const char* cols) {
      const auto& place = call_.get<Place>(matrix);
      return place.stride >= *place.step * call_.get<Index>(cols);
    };
    const auto is_plain = [&](const char* op) { return call_.get<Cblas>(op) == Cblas::plain; };
    if (is_apart("A", is_plain("op_a") ? "k" : "m") &&
        is_apart("B", is_plain("op_b") ? "n" : "k") && is_apart("C", "n"))
      offer("cblas_" + blas_name() + "_batch_strided", blas_words() + " batch", "; strided batch");
  }

  void add(const std::string& word) override {
    static constexpr std::int32_t zero = 0;
    word == "no_offset" ? function_.add(&zero) : OnHost::add(word);
  }

  void use_threads(int count) override {
    // While it may choose, it takes no more than its own.
    mkl().call<void>("MKL_Set_Dynamic", int{count <= mkl().own_threads});
    mkl().call<void>("MKL_Set_Num_Threads", count);
  }
};

}  // namespace

void probe_mkl() try {
  // It loads its threads and its kernels only for a call.
  const auto multiply = [](const Json&) -> Json {
    try {
      constexpr int n = 8, order = int(Cblas::col_major), op = int(Cblas::plain);
      std::array<float, std::size_t{n} * n> a{}, c{};
      mkl().call<void>("cblas_sgemm", order, op, op, n, n, n, 1.0F, a.data(), n, a.data(), n, 0.0F,
                       c.data(), n);
      return true;
    } catch (const Unavailable&) {
      return false;  // This process can find that out unharmed.
    }
  };
  Budget budget(no_limit);
  Child(multiply, budget).ask({}, 60);
} catch (const std::runtime_error& cause) {
  mkl_mishap() = formatted("a process that tried it failed ({})", cause.what());
}

const OtherLibrary mkl_peer{"mkl", describe_mkl, make<Mkl>, true};

}  // namespace clgemm::cli::bench
