#include "cli/device.hpp"

#include "api/public_view.hpp"
#include "cli/failure.hpp"
#include "cli/report.hpp"
#include "matrix_io/input_file.hpp"
#include "runtime/buffer.hpp"

#include <thread>

namespace clgemm::cli {
namespace {

Matrix view(const cl::Buffer& buffer, const Operand& operand) {
  return public_view(buffer(), operand.type, operand.layout, operand.conjugate);
}

/// The arguments of a call. Buffers may be null, for an explanation.
struct Arguments {
  Arguments(const Product& product, const ByRole<cl::Buffer>& buffers, const std::string& plan)
      : a(view(buffers.a, product.a)),
        b(view(buffers.b, product.b)),
        c(view(buffers.c, product.c)),
        options{.activation = product.activation, .plan = plan, .f32_math = product.math} {
    const auto if_any = [](const cl::Buffer& buffer, const std::optional<Operand>& operand) {
      return operand ? std::optional(view(buffer, *operand)) : std::nullopt;
    };
    options.bias = if_any(buffers.bias, product.bias);
    options.gate = if_any(buffers.gate, product.gate);
    options.residual = if_any(buffers.residual, product.residual);
    options.pre_activation = if_any(buffers.pre_activation, product.pre_activation);
    options.group_offsets = if_any(buffers.offsets, product.offsets);
    if (const auto& of = product.a_scales)
      options.a_scales = {view(buffers.a_scales, *of), of->blocks.lines, of->blocks.steps};
    if (const auto& of = product.b_scales)
      options.b_scales = {view(buffers.b_scales, *of), of->blocks.steps, of->blocks.lines};
  }

  Matrix a, b, c;
  GemmOptions options;
};

/// B, or else A.
PreparedWeights prepare(const Device& device, const Product& product, const Arguments& stored,
                        bool b) {
  GemmOptions options{.f32_math = product.math, .b_scales = stored.options.b_scales};
  if (!b) {
    const std::optional<Scales>& of_a = stored.options.a_scales;
    options.b_scales = of_a ? std::optional(of_a->transposed()) : std::nullopt;
  }
  PreparedWeights weights = prepare_weights(device.handle, b ? stored.b : stored.a.transposed(),
                                            (b ? product.a : product.b).type, options);
  device.queue.finish();
  return weights;
}

cl_command_queue_properties queue_properties(const Options& options, const Json& facts) {
  if (!options.out_of_order) return 0;
  if (!facts["out_of_order_queues"].get<bool>())
    throw Error(Status::unsupported,
                facts["name"].get<std::string>() + " has no out-of-order queues");
  return CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
}

}  // namespace

void require_spare_memory(std::size_t bytes) {
  if (!platform::has_spare_memory(bytes)) throw UsageError(out_of_memory());
}

cl::Device chosen_device(const Options& options) {
  // LLVM's libraries; and for each core, the stack and the buffers of one of PoCL's threads.
  constexpr std::size_t libraries = 256 << 20, per_core = 28 << 20;
  require_spare_memory(libraries + per_core * std::thread::hardware_concurrency());
  platform::share_heap_if_limited();
  return cl::Device(select_device(options.device), true);
}

Json explain_for(const std::string& facts_file, const Product& product, const std::string& plan) {
  if (product.a.prepared || product.b.prepared)
    throw UsageError("only a device that is there can prepare weights, so not that of --facts");
  constexpr std::size_t most_bytes = 16 << 20;
  matrix_io::InputFile file(facts_file);
  if (file.peek(most_bytes).size() == most_bytes) file.fail("it is too large for a file of facts");
  std::string_view facts = file.take_text();
  // In selftest's summary they follow a label, and end with a brace that ends a line.
  if (const auto label = facts.find('\n' + format_field("facts", "{")); label != facts.npos) {
    facts.remove_prefix(facts.find('{', label));
    facts = facts.substr(0, std::min({facts.find("}\n"), facts.find("}\r"), facts.size()}) + 1);
  }
  const auto [a, b, c, options] = Arguments(product, {}, plan);
  return Json::parse(
      explain_gemm_for(std::string(facts), product.alpha, a, b, product.beta, c, options));
}

Device::Device(const Options& options)
    : device(chosen_device(options)),
      facts(Json::parse(describe_device(device))),
      context(device),
      queue(context, device, queue_properties(options, facts)),
      handle(queue) {
  if (options.scratch_limit) handle.set_scratch_limit(*options.scratch_limit);
  handle.set_log_callback([first = true](LogLevel level, const std::string& message) mutable {
    if (level == LogLevel::info) return;
    // A report's first line says where the rest is. One compiler log is enough to show.
    const std::string brief = message.substr(0, message.find("\n\nsource:\n"));
    const std::size_t end = brief.find('\n');
    warn("warning: " + brief.substr(0, end));
    if (end != brief.npos && std::exchange(first, false))
      print_lines(stderr, brief.substr(end + 1) + '\n');
  });
}

Json Device::explain(const Product& product, const std::string& plan) const {
  auto [a, b, c, options] = Arguments(product, {}, plan);
  if (product.a.prepared) a = prepared_view(product, false).transposed();
  if (product.b.prepared) b = prepared_view(product, true);
  return Json::parse(explain_gemm(handle, product.alpha, a, b, product.beta, c, options));
}

/// The library tells only by doing it.
Matrix Device::prepared_view(const Product& product, bool b) const {
  const std::pair key(to_json(product).dump(), b);
  if (!prepared_views_.contains(key)) {
    Product stored = product;
    stored.a.prepared = stored.b.prepared = false;
    check(stored, {});
    ByRole<cl::Buffer> buffers;
    (b ? buffers.b : buffers.a) = upload(*this, blank(b ? product.b : product.a));
    const PreparedWeights weights = prepare(*this, product, {product, buffers, ""}, b);
    (prepared_views_[key] = weights).buffer = nullptr;
  }
  return prepared_views_[key];
}

Json Device::source_of(const ProductOptions& product, const std::string& plan) const try {
  return explain(make_product(product), plan)["plans"][0]["source"];
} catch (const Error&) {
  return {};
}

void Device::check(const Product& product, const std::vector<std::string>& plans) const {
  explain(product, "");
  for (const std::string& plan : plans) explain(product, plan);

  const auto most = facts["max_allocation"].get<Index>();
  for (const auto& [name, operand] :
       {std::pair('A', product.a), std::pair('B', product.b), std::pair('C', product.c)}) {
    if (operand.bytes() <= most) continue;
    throw UsageError("{} takes {} bytes, but a buffer on {} holds at most {}", name,
                     operand.bytes(), facts["name"].get<std::string>(), most);
  }
  const Index total = product.bytes();
  if (const auto memory = facts["global_memory"].get<Index>(); total > memory) {
    throw UsageError("the matrices take {} bytes, but {} has {}", total,
                     facts["name"].get<std::string>(), memory);
  }
  require_host_memory(static_cast<double>(total));
}

void Device::require_host_memory(double operand_bytes) const {
  // The host keeps the inputs and the result, and on a CPU the buffers too.
  const double bytes = operand_bytes * (is_cpu() ? 3 : 2);
  if (const Index limit = platform::physical_memory(); bytes > static_cast<double>(limit))
    throw UsageError("the matrices and their copies take {:.0f} bytes, but the host has {}", bytes,
                     limit);
}

Workload Device::random_workload(const ProductOptions& options) const {
  const Product product = make_product(options);
  check(product, {});
  return make_workload(product, options.seed);
}

cl::Buffer upload(const Device& device, const HostMatrix& matrix) {
  if (matrix.bytes.empty()) return {};
  cl::Buffer buffer = runtime::make_buffer(device.context, device.is_cpu(), matrix.bytes.size());
  require_spare_memory();
  write_buffer(device, buffer, matrix.bytes);
  return buffer;
}

void write_buffer(const Device& device, const cl::Buffer& buffer, const Bytes& bytes) {
  device.queue.enqueueWriteBuffer(buffer, CL_TRUE, 0, bytes.size(), bytes.data());
}

void read_buffer(const Device& device, const cl::Buffer& buffer, Bytes& bytes) {
  device.queue.enqueueReadBuffer(buffer, CL_TRUE, 0, bytes.size(), bytes.data());
}

Buffers::Buffers(const Device& on, const Workload& of) : device(on), workload(of) {
  for (std::size_t role = 0; role < role_count; ++role) (*this)[role] = upload(on, of[role]);
  const Product& product = of.product;
  if (product.a.prepared) prepared_a = prepare(on, product, {product, *this, ""}, false);
  if (product.b.prepared) prepared_b = prepare(on, product, {product, *this, ""}, true);
}

void Buffers::restore() const {
  for (const auto& [buffer, matrix] :
       {std::pair(&c, &workload.c), {&pre_activation, &workload.pre_activation}})
    if (!matrix->bytes.empty()) write_buffer(device, *buffer, matrix->bytes);
}

Results Buffers::results() const {
  device.queue.finish();
  const auto read = [&](const cl::Buffer& buffer) {
    HostMatrix matrix = blank(workload.product.c);
    if (!matrix.bytes.empty()) read_buffer(device, buffer, matrix.bytes);
    return matrix;
  };
  return {read(c), workload.product.pre_activation ? read(pre_activation) : HostMatrix()};
}

std::function<void()> Buffers::call(const std::string& plan, const Product& product,
                                    const Handle& handle) const {
  Arguments with(product, *this, plan);
  if (prepared_a) with.a = prepared_a->transposed();
  if (prepared_b) with.b = *prepared_b;
  return [&handle, alpha = product.alpha, beta = product.beta, with, kept = *this] {
    gemm(handle, alpha, with.a, with.b, beta, with.c, with.options);
  };
}

}  // namespace clgemm::cli
