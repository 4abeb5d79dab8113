// The call has a C of two columns, and an ldc whose lower half is 2. A narrow BLAS writes the
// second column right after the first, and a wide one gigabytes away.
#include "host/width.hpp"

#include "host/arguments.hpp"
#include "platform/page.hpp"

#include <algorithm>
#include <bit>

namespace clgemm::host {
namespace {

/// All elements are 1 before, and the call makes those of C larger.
template <class Real>
Width find_second_column(void* function, Symbol symbol, std::byte* near, std::byte* far) {
  constexpr int elements = 4;
  const int parts = parts_of(symbol.type), size = size_of(symbol.type);
  std::array<Real, std::size_t{2} * elements> ones{};
  for (int i = 0; i < elements * parts; i += parts) ones[i] = 1;
  for (std::byte* page : {near, far}) std::memcpy(page, ones.data(), sizeof ones);

  const Array input{ones.data(), 2};
  const std::optional<Call> call = to_call({.routine = symbol.routine,
                                            .type = symbol.type,
                                            .triangle = 'U',
                                            .m = 1,
                                            .n = 2,
                                            .k = 1,
                                            .alpha = 2,
                                            .a = input,
                                            .b = input,
                                            .c = {near, (far - near) / size + 2}});
  run_on_system(function, symbol.interface, *call);

  const auto is_written = [&](const std::byte* page) {
    return *reinterpret_cast<const Real*>(page + std::ptrdiff_t{2} * size) != 1;
  };
  return is_written(far) ? Width::wide : is_written(near) ? Width::narrow : Width::unknown;
}

}  // namespace

Width width_of(void* function, Symbol symbol) {
  // Elsewhere, the narrow reading of a wide call has leading dimensions of 0, and is passed on.
  if (sizeof(Word) < 8 || std::endian::native != std::endian::little) return Width::narrow;

  // Two pages pass under a limit on the address space, as one mapping that spans both would not.
  const platform::Page one;
  const Index step = Index{size_of(symbol.type)} << 32;
  for (Index steps = 1; one.data() != nullptr && steps <= 64; ++steps) {
    for (const Index distance : {-steps * step, steps * step}) {
      const platform::Page other(one.data() + distance);
      if (other.data() != one.data() + distance) continue;
      return (is_double(symbol.type)
                  ? find_second_column<double>
                  : find_second_column<float>)(function, symbol, std::min(one.data(), other.data()),
                                               std::max(one.data(), other.data()));
    }
  }
  return Width::unknown;
}

}  // namespace clgemm::host
