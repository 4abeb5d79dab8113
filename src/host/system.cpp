#include "host/system.hpp"

#include "core/text.hpp"

#include <dlfcn.h>
#include <link.h>

#include <atomic>
#include <vector>

// The system's BLAS calls the program's own error handlers, but finds them only if the program
// exports them. The linker sees to that when a library refers to them, and it may have dropped the
// BLAS itself as unused.
extern "C" {
[[gnu::weak]] void xerbla_();
[[gnu::weak]] void cblas_xerbla();
}

namespace clgemm::host {
namespace {

[[gnu::used]] void (*const error_handlers[])() = {xerbla_, cblas_xerbla};

constexpr std::array usual_libraries{"libblas.so.3", "libcblas.so.3", "libopenblas.so.0",
                                     "libflexiblas.so.3"};

bool is_ours(void* address) {
  Dl_info its{}, ours{};
  return dladdr(address, &its) != 0 && dladdr(&usual_libraries, &ours) != 0 &&
         its.dli_fbase == ours.dli_fbase;
}

/// A library that has the symbol stays open.
void* find_in(const char* library, int flags, const std::string& symbol) {
  void* handle = dlopen(library, RTLD_LAZY | RTLD_LOCAL | flags);
  if (handle == nullptr) return nullptr;
  void* address = dlsym(handle, symbol.c_str());
  if (address != nullptr && !is_ours(address)) return address;
  dlclose(handle);
  return nullptr;
}

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> names;
  const auto add = [](dl_phdr_info* library, std::size_t, void* list) {
    if (*library->dlpi_name != '\0')
      static_cast<std::vector<std::string>*>(list)->emplace_back(library->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(add, &names);
  return names;
}

void* find(const std::string& symbol) {
  if (void* next = dlsym(RTLD_NEXT, symbol.c_str())) return next;
  // A plug-in, such as NumPy, keeps its BLAS out of the global scope.
  for (const std::string& library : loaded_libraries()) {
    if (void* address = find_in(library.c_str(), RTLD_NOLOAD, symbol)) return address;
  }
  for (const char* library : usual_libraries) {
    if (void* address = find_in(library, 0, symbol)) return address;
  }
  return nullptr;
}

/// The place of a type in "sdcz".
std::size_t letter_of(Type type) { return 2 * is_complex(type) + is_double(type); }

/// A real scalar is its first part.
template <class Real>
void call_fortran(void* function, const Call& call) {
  const std::complex<Real> alpha(call.alpha), beta(call.beta);
  const Block &a = call.a.block, &b = call.b.block, &c = call.c;
  const auto [m, n, k, lda, ldb, ldc] = [](auto... values) {
    return std::array{static_cast<int>(values)...};
  }(c.rows, c.cols, call.depth(), a.ld, b.ld, c.ld);
  const char side = call.a_on_right ? 'R' : 'L', diagonal = call.unit_diagonal ? 'U' : 'N';

  if (call.routine == Routine::gemm) {
    invoke(function, &call.a.op, &call.b.op, &m, &n, &k, &alpha, a.data, &lda, b.data, &ldb, &beta,
           c.data, &ldc);
  } else if (is_rank_k(call.routine)) {
    invoke(function, &c.part, &call.a.op, &n, &k, &alpha, a.data, &lda, &beta, c.data, &ldc);
  } else if (is_rank_2k(call.routine)) {
    invoke(function, &c.part, &call.a.op, &n, &k, &alpha, a.data, &lda, b.data, &ldb, &beta, c.data,
           &ldc);
  } else if (is_triangular(call.routine)) {
    invoke(function, &side, &a.part, &call.a.op, &diagonal, &m, &n, &alpha, a.data, &lda, c.data,
           &ldc);
  } else {
    invoke(function, &side, &a.part, &m, &n, &alpha, a.data, &lda, b.data, &ldb, &beta, c.data,
           &ldc);
  }
}

}  // namespace

std::string symbol_of(Interface interface, Routine routine, Type type) {
  const std::string name = formatted("{}{}", "sdcz"[letter_of(type)], name_of(routine));
  return interface == Interface::fortran ? name + '_' : "cblas_" + name;
}

void* system_function(Interface interface, Routine routine, Type type) {
  struct Entry {
    std::atomic<void*> address;
    std::atomic<bool> sought;
  };
  static constinit Entry table[2][routine_names.size()][4]{};
  Entry& entry = table[static_cast<int>(interface)][static_cast<int>(routine)][letter_of(type)];
  if (!entry.sought) {
    entry.address = find(symbol_of(interface, routine, type));
    entry.sought = true;
  }
  return entry.address;
}

bool run_on_system(const Call& call) {
  void* function = system_function(Interface::fortran, call.routine, call.c.type);
  if (function == nullptr) return false;
  (is_double(call.c.type) ? call_fortran<double> : call_fortran<float>)(function, call);
  return true;
}

}  // namespace clgemm::host
