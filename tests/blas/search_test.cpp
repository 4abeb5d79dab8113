#include "blas/column.hpp"

namespace clgemm::test {
namespace {

TEST_CASE("a search finds the first NaN, or else the first extreme") {
  SKIP_IF_SIMULATED();
  const Rig rig;
  const std::string style = EACH_STYLE();
  const auto find = [&](Reducer search, const Values& values) {
    return reduced(rig, search, Column(rig, Type::f32, values), Type::i32, {.plan = style});
  };
  Values values(600'000, 1);
  CHECK(find(iamax, values) == 0);
  values[599'999] = values[70'003] = values[70'010] = -5;
  CHECK(find(iamax, values) == 70'003);
  CHECK(find(imin, values) == 70'003);
  values[9] = infinity;
  values[500'002] = values[400'007] = values[400'008] = not_a_number;
  CHECK(find(iamax, values) == 400'007);
  CHECK(find(imin, values) == 400'007);

  CHECK(find(imin, {infinity, infinity, infinity}) == 0);
  CHECK(find(imin, {3, 2, 4}) == 1);
  CHECK(find(imin, {1, 0.0, -0.0}) == 1);
}

TEST_CASE("a search ranks complex magnitudes that overflow, and subnormal ones") {
  const Rig rig;
  const Type type = GENERATE(Type::c32, Type::c64);
  SKIP_UNLESS_SUPPORTED(rig, type);
  const std::string style = EACH_STYLE();
  const auto find = [&](Reducer search, const Values& values) {
    return reduced(rig, search, Column(rig, type, values), Type::i32, {.plan = style});
  };
  const double huge = is_double(type) ? 5e307 : 1e38;
  const Scalar two = Scalar(2, 2) * huge, three = Scalar(3, -3) * huge;
  CHECK(find(iamax, {two, three}) == 1);
  CHECK(find(iamin, {three, two}) == 1);
  CHECK(find(iamax, {3.4 * huge, two, two}) == 1);
  CHECK(find(iamax, {three, {0, infinity}}) == 1);

  const double normal = is_double(type) ? 0x1p-1022 : 0x1p-126;
  CHECK(find(iamin, {3 * normal, 2 * normal, 1.5 * normal, normal, normal * i}) == 3);
  const auto arithmetic = is_double(type) ? rig.device.getInfo<CL_DEVICE_DOUBLE_FP_CONFIG>()
                                          : rig.device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>();
  if ((arithmetic & CL_FP_DENORM) == 0) return;
  const double least = is_double(type) ? 0x1p-1074 : 0x1p-149;
  CHECK(find(iamax, {0, least}) == 1);
  CHECK(find(iamax, {3 * least, Scalar(3, 1) * least}) == 1);
}

TEST_CASE("a search passes over NaN if it is asked to") {
  const Rig rig;
  const std::string style = EACH_STYLE();
  const auto find = [&](const Values& values) {
    return reduced(rig, iamin, Column(rig, Type::c32, values), Type::i32,
                   {.plan = style, .skip_nan = true});
  };
  CHECK(find({not_a_number, 3, {0, not_a_number}, 2, 4}) == 3);
  CHECK(find({not_a_number, infinity}) == 1);
  CHECK(find(unknown(3)) == 0);
}

TEST_CASE("options that end before skip_nan are read no further") {
  const Rig rig;
  const Column x(rig, Type::f32, {1, not_a_number, 2});
  Column found(rig, Type::i32, {77});
  const Matrix vector = x, result = found;
  const clgemm_blas_options options{.size = offsetof(clgemm_blas_options, skip_nan), .skip_nan = 1};
  REQUIRE(clgemm_iamax(rig.handle.get(), &vector, &result, &options) == CLGEMM_SUCCESS);
  CHECK(found.value() == 1);
}

TEST_CASE("a search counts from the index base, as far as an i32 can") {
  const Rig rig;
  const Column x(rig, Type::f32, {1, 3, 2});
  const Matrix empty = vector_view(cl_mem{}, Type::f32, 0);
  CHECK(reduced(rig, iamax, x, Type::i32, {.index_base = 1}) == 2);
  CHECK(reduced(rig, iamax, empty, Type::i32, {.index_base = 1}) == 0);
  CHECK(reduced(rig, iamax, empty, Type::i32, {}) == -1);
  CHECK(reduced(rig, nrm2, empty, Type::f32, {}) == 0);
  check_refusal(
      Status::invalid_shape, "x: an i32 cannot count its 2147483648 elements from 1",
      [&] { reduced(rig, iamax, x.part(0, Index{1} << 31, 0), Type::i32, {.index_base = 1}); });
}

}  // namespace
}  // namespace clgemm::test
