#include "support/rig.hpp"

#include "api/public_view.hpp"
#include "core/text.hpp"
#include "exercise/small_tiles.hpp"
#include "reference/verify.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <sstream>

namespace clgemm::test {
namespace {

Operand make_operand(Type type, Index rows, Index cols, Index batch, const Storage& storage) {
  const bool by_rows = storage.order == Order::row_major;
  const Index lines = by_rows ? rows : cols;
  const Index length = by_rows ? cols : rows;
  const Index ld = length * std::abs(storage.step) + storage.padding;
  const Index start = storage.offset + (storage.step < 0 ? (length - 1) * -storage.step : 0);
  const Layout layout{
      lines,
      length,
      ld,
      storage.step,
      start,
      batch,
      storage.shared ? 0 : lines * ld + storage.batch_padding.value_or(storage.padding)};
  Operand operand{HostMatrix(type, by_rows ? layout : layout.transposed()), storage.conjugate};
  operand.host.fill({not_a_number, not_a_number});
  return operand;
}

HostView host_view(const Operand& operand) {
  return operand.conjugate ? operand.host.view().conjugated() : operand.host.view();
}

bool same(Scalar got, Scalar expected) {
  const auto same_part = [](double x, double y) {
    return x == y || (std::isnan(x) && std::isnan(y));
  };
  return same_part(got.real(), expected.real()) && same_part(got.imag(), expected.imag());
}

}  // namespace

Rig::Rig(cl_command_queue_properties properties)
    : Rig(cl::Context(device_under_test()), properties) {}

Rig::Rig(const cl::Context& shared, cl_command_queue_properties properties)
    : device(shared.getInfo<CL_CONTEXT_DEVICES>().front()),
      context(shared),
      queue(context, device, properties),
      handle(queue) {}

bool Rig::supports(Type type) const {
  return !is_double(type) || contains(device.getInfo<CL_DEVICE_EXTENSIONS>(), "cl_khr_fp64");
}

const cl::Context& common_context() {
  // Never released: a driver may be gone before static objects are.
  static const auto* const context = new cl::Context(device_under_test());
  return *context;
}

std::vector<std::string> runnable(std::vector<std::string> plans) {
  if (!is_cramped()) return plans;
  std::erase_if(plans, [](const std::string& plan) {
    const auto has = [&](const char* word) { return contains(plan, word); };
    if (!has("packed") && !has("direct") && !has("repack") && !has("tile_m")) return false;
    WARN("the device has no room for the plan " << plan);
    return true;
  });
  return plans;
}

std::string fitted_plan(const std::string& plan) {
  return is_simulated() || is_cramped() ? exercise::with_small_tiles(plan) : plan;
}

int sm_version() {
  const std::string facts = describe_device(select_device());
  return std::stoi(facts.substr(facts.find(':', facts.find("\"sm_version\"")) + 1));
}

namespace {

Error refusal_of(const std::string& plan, Type type) {
  const Rig rig(common_context(), 0);
  Matrix square = row_major<float>(nullptr, 64, 64);
  square.type = static_cast<clgemm_type>(type);
  return error_of([&] { explain_gemm(rig.handle, 1, square, square, 0, square, {.plan = plan}); });
}

std::vector<std::string> families_for(Type type) {
  std::vector<std::string> families = all_families();
  std::erase_if(families, [&](const std::string& family) {
    return refusal_of(fitted_plan(family), type).status() != Status::success;
  });
  return families;
}

}  // namespace

std::vector<std::string> all_families() {
  const std::string message = refusal_of("none", Type::f32).what();
  std::istringstream list(message.substr(message.find("there are ") + std::strlen("there are")));
  std::vector<std::string> families;
  for (std::string name; std::getline(list >> std::ws, name, ',');) families.push_back(name);
  return families;
}

const std::vector<std::string>& strict_families() {
  static const std::vector<std::string> families = families_for(Type::c32);
  return families;
}

const std::vector<std::string>& tensor_families() {
  static const auto families = [] {
    std::vector<std::string> some = families_for(Type::bf16);
    std::erase_if(some, [](const std::string& family) {
      return family == "matrix" || family == "tall" ||
             std::ranges::count(strict_families(), family) > 0;
    });
    return some;
  }();
  return families;
}

std::ostream& operator<<(std::ostream& out, const Spec& spec) {
  out << formatted("{} x {} x {}, batch {}, {} to {}, plan \"{}\", {}, {} math, seed {}", spec.m,
                   spec.n, spec.k, spec.batch, name_of(spec.type), name_of(spec.output()),
                   spec.plan, name_of(spec.activation), name_of(spec.math), spec.seed);
  for (const Storage& one : {spec.a, spec.b, spec.c}) {
    out << formatted("; {}-major, padding {}, offset {}, step {}{}{}",
                     one.order == Order::row_major ? "row" : "column", one.padding, one.offset,
                     one.step, one.conjugate ? ", conjugated" : "", one.shared ? ", shared" : "");
  }
  return out << "; alpha " << spec.alpha << ", beta " << spec.beta;
}

void Operand::set_all(Scalar value) {
  host.generate([&](Index, Index, Index) { return value; });
}

Matrix Operand::view() const { return public_view(buffer(), host.type, host.layout, conjugate); }

Product::Product(const Rig& rig, Spec wanted)
    : spec(std::move(wanted)),
      a(make_operand(spec.type, spec.m, spec.k, spec.batch, spec.a)),
      b(make_operand(spec.type, spec.k, spec.n, spec.batch, spec.b)),
      c(make_operand(spec.output(), spec.m, spec.n, spec.batch, spec.c)),
      rig_(rig) {
  std::minstd_rand engine(spec.seed);
  const auto draw = [&] {
    // The engine has 31 bits, and an integer type keeps the lowest of what is stored in it.
    if (is_integer(spec.type)) return 3 * static_cast<double>(engine());
    return static_cast<double>(engine() % 7) - 3;
  };
  const auto integer = [&](Index, Index, Index) { return Scalar{draw(), draw()}; };
  a.host.generate(integer);
  b.host.generate(integer);
  if (spec.beta != 0.0) c.host.generate(integer);
  if (spec.bias) {
    bias = make_operand(*spec.bias, spec.bias_per_row ? spec.m : 1, spec.bias_per_row ? 1 : spec.n,
                        spec.seed % 2 == 0 ? 1 : spec.batch,
                        {.offset = 1, .conjugate = spec.seed % 3 == 0});
    bias.host.generate(integer);
  }
}

void Product::randomise() {
  std::mt19937 engine(spec.seed);
  const auto draw = [&] { return static_cast<double>(engine()) * 0x1p-31 - 1; };
  for (Operand* operand : {&a, &b, &c})
    operand->host.generate([&](Index, Index, Index) { return Scalar{draw(), draw()}; });
}

void Product::upload() {
  for (Operand* operand : {&a, &b, &c, &bias}) {
    auto& bytes = operand->host.bytes;
    if (operand->buffer() == nullptr && !bytes.empty())
      operand->buffer = cl::Buffer(rig_.context, CL_MEM_COPY_HOST_PTR, bytes.size(), bytes.data());
  }
}

void Product::enqueue(GemmOptions options) {
  upload();
  options.plan = fitted_plan(spec.plan);
  options.activation = spec.activation;
  options.f32_math = spec.math;
  if (spec.bias) options.bias = bias.view();
  gemm(rig_.handle, spec.alpha, a.view(), b.view(), spec.beta, c.view(), options);
}

HostMatrix Product::download(const cl::CommandQueue* queue) const {
  if (queue == nullptr) {
    queue = &rig_.queue;
    queue->finish();
  }
  HostMatrix result = c.host;
  if (!result.bytes.empty())
    queue->enqueueReadBuffer(c.buffer, CL_TRUE, 0, result.bytes.size(), result.bytes.data());
  return result;
}

std::string Product::compare(const HostMatrix& result) const {
  const reference::Gemm product{
      spec.alpha,     host_view(a), host_view(b),
      spec.beta,      host_view(c), spec.bias ? std::optional(host_view(bias)) : std::nullopt,
      spec.activation};
  HostMatrix expected = c.host;
  if (spec.activation == Activation::none || spec.activation == relu) {
    const HostMatrix right = reference::compute(product);
    expected.generate([&](Index entry, Index row, Index col) {
      return c.conjugate ? std::conj(right.at(entry, row, col)) : right.at(entry, row, col);
    });
  } else {
    const auto verdict = reference::verify(product, result.view());
    if (!verdict.right())
      return formatted("an error of {} exceeds {}", verdict.worst.error, verdict.worst.bound);
    expected.generate(
        [&](Index entry, Index row, Index col) { return result.at(entry, row, col); });
  }
  for (Index at = 0; at < expected.layout.end(); ++at) {
    const Scalar got = load_element(result.type, result.bytes.data(), at);
    const Scalar wanted = load_element(expected.type, expected.bytes.data(), at);
    if (!same(got, wanted))
      return formatted("index {} holds ({}, {}), not ({}, {})", at, got.real(), got.imag(),
                       wanted.real(), wanted.imag());
  }
  return {};
}

std::vector<std::byte> Product::bits() {
  enqueue();
  const HostMatrix result = download();
  return {result.bytes.begin(), result.bytes.end()};
}

HostMatrix Product::run() {
  INFO(spec);
  enqueue();
  const std::string ran = last_plan();
  INFO("ran " << ran);
  if (spec.alpha != 0.0 && spec.k > 0 && !c.host.layout.empty())
    CHECK(ran.starts_with(spec.plan.substr(0, spec.plan.find(':'))));
  HostMatrix result = download();
  CHECK_EMPTY(compare(result));
  CHECK_EMPTY(joined(rig_.handle.reports(), "\n"));
  return result;
}

std::vector<double> values_of(const HostMatrix& matrix) {
  std::vector<double> values;
  for (Index entry = 0; entry < matrix.layout.batch; ++entry)
    for (Index row = 0; row < matrix.layout.rows; ++row)
      for (Index col = 0; col < matrix.layout.cols; ++col)
        values.push_back(matrix.at(entry, row, col).real());
  return values;
}

Error error_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    return error;
  }
  return {Status::success, "nothing was thrown"};
}

}  // namespace clgemm::test
