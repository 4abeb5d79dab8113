#include "host/trial.hpp"

#include "core/host_matrix.hpp"
#include "core/text.hpp"

#include <dlfcn.h>

namespace clgemm::test {
namespace {

using namespace host;

int between(std::mt19937& dice, int least, int most) {
  return least + static_cast<int>(dice() % (most - least + 1));
}

char pick(std::mt19937& dice, std::string_view letters) { return letters[dice() % letters.size()]; }

Scalar draw(std::mt19937& dice, bool complex, int most) {
  const double real = between(dice, -most, most), imag = between(dice, -most, most);
  return {real, complex ? imag : 0};
}

bool is_same(double x, double y) { return x == y || (std::isnan(x) && std::isnan(y)); }

}  // namespace

void* system_blas() {
  // Its own calls must not come back to the library under test. Sanitizers forbid the flag.
  const bool sanitized = dlsym(RTLD_DEFAULT, "__sanitizer_print_stack_trace") != nullptr;
  static void* library = dlopen("libblas.so.3", RTLD_NOW | (sanitized ? 0 : RTLD_DEEPBIND));
  return library;
}

std::vector<Routine> routines_for(Type type) {
  std::vector<Routine> routines;
  for (std::size_t i = 0; i < routine_names.size(); ++i) {
    const auto routine = static_cast<Routine>(i);
    if (is_complex(type) || !is_hermitian(routine)) routines.push_back(routine);
  }
  return routines;
}

Trial::Trial(std::mt19937& dice, Routine routine, Type type, int least, int most)
    : interface_(dice() % 3 == 0 ? Interface::fortran : Interface::cblas), given_{routine, type} {
  const bool complex = is_complex(type), update = is_rank_update(routine);
  const bool square_a = !update && routine != Routine::gemm;
  Arguments& it = given_;
  it.order = interface_ == Interface::cblas ? pick(dice, "CR") : 'C';
  it.triangle = pick(dice, "LU");
  if (square_a) it.side = pick(dice, "LR");
  if (is_triangular(routine)) it.diagonal = pick(dice, "NU");
  if (!square_a || is_triangular(routine))
    it.op_a = pick(dice, !update || !complex ? "NTC" : is_hermitian(routine) ? "NC" : "NT");
  it.op_b = routine == Routine::gemm ? pick(dice, "NTC") : 'N';
  it.n = between(dice, least, most);
  it.m = update ? it.n : between(dice, least, most);
  it.k = !square_a ? between(dice, least, most) : it.side == 'L' ? it.m : it.n;
  it.alpha = draw(dice, complex && routine != Routine::herk, 2);
  if (it.alpha == 0.0 && least > 0) it.alpha = 3;
  if (!is_triangular(routine) && dice() % 4 != 0)
    it.beta = draw(dice, complex && !(update && is_hermitian(routine)), 2);

  const auto input = [&](Bytes& memory, char op, Index rows, Index cols) {
    return op == 'N' ? fill(dice, memory, rows, cols) : fill(dice, memory, cols, rows);
  };
  it.a = square_a ? fill(dice, a_, it.k, it.k, it.triangle, it.diagonal == 'U')
                  : input(a_, it.op_a, it.m, it.k);
  it.b = square_a ? input(b_, 'N', it.m, it.n)
         : update ? input(b_, it.op_a, it.n, it.k)
                  : input(b_, it.op_b, it.k, it.n);
  it.c = fill(dice, c_, it.m, it.n, update ? it.triangle : '\0');

  if (routine == Routine::trsm) {  // A right side whose solution is small.
    it.routine = Routine::trmm;
    call_in(system_blas());
    it.routine = routine;
  }
  const Bytes before = c_;
  call_in(system_blas());
  expected_ = c_;
  std::ranges::copy(before, c_.begin());

  // All bits set are NaN.
  const auto spoil = [](Bytes& memory) { std::ranges::fill(memory, std::byte{0xff}); };
  if (it.alpha == 0.0) spoil(a_), spoil(b_);
  if (is_triangular(routine) ? it.alpha == 0.0 : it.beta == 0.0) spoil(c_);
}

Array Trial::fill(std::mt19937& dice, Bytes& memory, Index rows, Index cols, char part,
                  bool unit) const {
  const Type type = given_.type;
  const bool by_rows = given_.order == 'R';
  const Index ld = std::max<Index>(by_rows ? cols : rows, 1) + between(dice, 0, 3);
  const Index size = ld * (by_rows ? rows : cols) + 1;
  memory = Bytes(size * size_of(type));
  std::ranges::fill(memory, std::byte{0xff});
  for (Index row = 0; row < rows; ++row) {
    for (Index col = 0; col < cols; ++col) {
      if ((part == 'L' && row < col) || (part == 'U' && row > col) || (unit && row == col))
        continue;
      const bool pivot = part != 0 && row == col && is_triangular(given_.routine);
      store_element(
          type, memory.data(), by_rows ? row * ld + col : row + col * ld,
          pivot ? Scalar(pick(dice, "+-") == '+' ? 1 : -1) : draw(dice, is_complex(type), 3));
    }
  }
  return {memory.data(), ld};
}

void Trial::call_in(void* library) const {
  void* function = dlsym(library, Symbol{interface_, given_.routine, given_.type}.name().data());
  is_double(given_.type) ? call_with<double>(function) : call_with<float>(function);
}

template <class Real>
void Trial::call_with(void* function) const {
  const Arguments& it = given_;
  const auto call = [&](auto letter, auto size, auto alpha, auto beta, auto... order) {
    const auto side = letter(it.side, 141, "LR"), triangle = letter(it.triangle, 121, "UL");
    const auto op = letter(it.op_a, 111, "NTC");
    const auto narrow = [](auto... values) { return std::array{static_cast<int>(values)...}; }(
                            it.m, it.n, it.k, it.a.ld, it.b.ld, it.c.ld);
    const auto m = size(narrow[0]), n = size(narrow[1]), k = size(narrow[2]);
    const auto lda = size(narrow[3]), ldb = size(narrow[4]), ldc = size(narrow[5]);
    const void *a = it.a.data, *b = it.b.data, *c = it.c.data;
    if (it.routine == Routine::gemm) {
      invoke(function, order..., op, letter(it.op_b, 111, "NTC"), m, n, k, alpha, a, lda, b, ldb,
             beta, c, ldc);
    } else if (is_rank_k(it.routine)) {
      invoke(function, order..., triangle, op, n, k, alpha, a, lda, beta, c, ldc);
    } else if (is_rank_2k(it.routine)) {
      invoke(function, order..., triangle, op, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
    } else if (is_triangular(it.routine)) {
      invoke(function, order..., side, triangle, op, letter(it.diagonal, 131, "NU"), m, n, alpha, a,
             lda, c, ldc);
    } else {
      invoke(function, order..., side, triangle, m, n, alpha, a, lda, b, ldb, beta, c, ldc);
    }
  };
  const std::complex<Real> alpha(it.alpha), beta(it.beta);
  if (interface_ == Interface::fortran) {
    const auto address = [](const auto& value, auto...) { return &value; };
    return call(address, address, &alpha, &beta);
  }
  const auto code = [](char letter, int first, std::string_view letters) {
    return first + static_cast<int>(letters.find(letter));
  };
  const int order = code(it.order, 101, "RC");
  if (!is_complex(it.type) || it.routine == Routine::herk)
    return call(code, std::identity{}, alpha.real(), beta.real(), order);
  if (it.routine == Routine::her2k) return call(code, std::identity{}, &alpha, beta.real(), order);
  call(code, std::identity{}, &alpha, &beta, order);
}

std::string Trial::fault() const {
  const Arguments& it = given_;
  for (Index i = 0; i < std::ssize(c_) / size_of(it.type); ++i) {
    const Scalar got = load_element(it.type, c_.data(), i);
    const Scalar wanted = load_element(it.type, expected_.data(), i);
    if (is_same(got.real(), wanted.real()) && is_same(got.imag(), wanted.imag())) continue;
    return formatted(
        "{} {} {}{}{}{}{}{} {} x {} x {}, alpha {}, beta {}: element {} is {}{:+}i, not {}{:+}i",
        clgemm::name_of(it.type), name_of(it.routine), it.order, it.side, it.triangle, it.op_a,
        it.op_b, it.diagonal, it.m, it.n, it.k, it.alpha.real(), it.beta.real(), i, got.real(),
        got.imag(), wanted.real(), wanted.imag());
  }
  return {};
}

}  // namespace clgemm::test
