#include "interfaces/interface.hpp"

#include "compat/registry.hpp"
#include "core/text.hpp"
#include "interfaces/signatures.hpp"

#include <clBLAS.h>
#include <clblast_c.h>

#include <map>

namespace clgemm::test {
namespace {

[[maybe_unused]] const int host_blas_sends_all = setenv("CLGEMM_BLAS_THRESHOLD", "0", 1);

/// The two drop-ins number these alike.
Status status_of(int code) {
  const auto among = [&](int first, int last) { return code >= first && code <= last; };
  if (among(CLBlastInvalidMatrixA, CLBlastInvalidVectorY)) return Status::invalid_buffer;
  if (among(CLBlastInvalidLeadDimA, CLBlastInvalidIncrementY)) return Status::invalid_stride;
  if (among(CLBlastInsufficientMemoryA, CLBlastInsufficientMemoryY) ||
      code == CLBlastInsufficientMemoryScalar)
    return Status::buffer_too_small;
  if (code == CLBlastInvalidDimension || code == CLBlastInvalidBatchCount)
    return Status::invalid_shape;
  return code == CL_BUILD_PROGRAM_FAILURE ? Status::build_failed : Status::opencl_error;
}

/// Gives the host the buffers' memory for as long as it lives.
class Mapping {
 public:
  Mapping(const Rig& rig, Arguments& arguments) : queue_(rig.queue) {
    for (Array& array : arguments.arrays) {
      if (array.buffer == nullptr) continue;
      const cl::Buffer buffer(array.buffer, true);
      void*& start = starts_[array.buffer];
      if (start == nullptr) {
        start = queue_.enqueueMapBuffer(buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                        buffer.getInfo<CL_MEM_SIZE>());
      }
      array.data = static_cast<std::byte*>(start) + array.offset * size_of(arguments.spec.type);
    }
  }
  Mapping(const Mapping&) = delete;
  ~Mapping() {
    for (const auto& [buffer, start] : starts_)
      clEnqueueUnmapMemObject(queue_(), buffer, start, 0, nullptr, nullptr);
    clFinish(queue_());
  }

 private:
  cl::CommandQueue queue_;
  std::map<cl_mem, void*> starts_;
};

void call_foreign(Interface::Kind kind, const Rig& rig, Arguments arguments,
                  const BlasOptions& events) {
  const Signature call = find_signature(kind, arguments.spec.routine, arguments.spec.type);
  if (call == nullptr) throw Error(Status::unsupported, "it has no " + arguments.spec.routine);
  std::optional<Mapping> mapping;
  if (kind == Interface::host) mapping.emplace(rig, arguments);
  if (kind == Interface::clblas) clblasSetup();
  cl_command_queue queue = rig.queue();
  // CLBlast's calls have no wait list.
  if (kind == Interface::clblast && !events.wait_for.empty())
    clEnqueueBarrierWithWaitList(queue, events.wait_for.size(), events.wait_for.data(), nullptr);

  cl_event done = nullptr;
  arguments.queue = &queue;
  arguments.wait_for = events.wait_for;
  arguments.done = events.done ? &done : nullptr;
  if (const int code = call(arguments); code != 0)
    throw Error(status_of(code), formatted("the status is {}", code));
  events.done.store(done);
}

bool lies_by_rows(const Matrix& view) {
  return view.col_stride == 1 && (view.row_stride >= view.cols || view.row_stride < 0);
}

Array array_of(const Matrix& view) {
  const Index ld = lies_by_rows(view) ? view.row_stride : view.col_stride;
  return {view.buffer, static_cast<std::size_t>(view.offset),
          static_cast<std::size_t>(ld == 0 ? 1 : ld), static_cast<std::size_t>(view.batch_stride)};
}

void check_no_reports(clgemm_handle handle) {
  const char* report = clgemm_get_report(handle, 0);
  CHECK_EMPTY(std::string(report == nullptr ? "" : report));
}

}  // namespace

std::optional<exercise::Spec> Interface::fitted(exercise::Spec spec) const {
  const std::string& name = spec.routine;
  if (kind == native) return exercise::takes(name, spec.type) ? std::optional(spec) : std::nullopt;
  if (spec.type == Type::f32 && find_signature(kind, name, spec.type) == nullptr)
    spec.type = Type::c32;
  if (find_signature(kind, name, spec.type) == nullptr) return std::nullopt;
  if (spec.batch != 1 && !name.ends_with("list")) return std::nullopt;
  if (kind == clblas) spec.index_base = 1;
  if (name == "col2im") spec.beta = 1;
  if (name == "col2im" || name == "im2col" || name == "convgemm")
    spec.order = Order::row_major, spec.padding = 0;
  return spec;
}

void Interface::gemm(const Rig& rig, Scalar alpha, const Matrix& a, const Matrix& b, Scalar beta,
                     const Matrix& c, const BlasOptions& events) const {
  if (kind == native) {
    // Small whole numbers are exact in tf32, and tensor cores have no strict f32.
    const bool on_tensor_cores = std::ranges::count(tensor_families(), plan) > 0;
    return clgemm::gemm(rig.handle, alpha, a, b, beta, c,
                        {.wait_for = events.wait_for,
                         .done = events.done,
                         .plan = fitted_plan(plan),
                         .f32_math = on_tensor_cores ? F32Math::tf32 : F32Math::by_default});
  }
  const exercise::Spec spec{.routine = c.batch == 1 ? "gemm" : "gemmStridedBatched",
                            .type = static_cast<Type>(a.type),
                            .m = c.rows,
                            .n = c.cols,
                            .k = a.cols,
                            .batch = c.batch,
                            .order = lies_by_rows(c) ? Order::row_major : Order::col_major,
                            .transpose_a = lies_by_rows(a) != lies_by_rows(c),
                            .transpose_b = lies_by_rows(b) != lies_by_rows(c),
                            .alpha = alpha,
                            .beta = beta};
  call_foreign(kind, rig, {spec, {array_of(a), array_of(b), array_of(c)}}, events);
}

void Interface::enqueue(const Rig& rig, Product& product, const BlasOptions& events) const {
  product.upload();
  gemm(rig, product.spec.alpha, product.a.view(), product.b.view(), product.spec.beta,
       product.c.view(), events);
}

void Interface::enqueue(const Rig& rig, exercise::Exercise& call, BlasOptions events) const {
  call.upload(rig.context);
  events.plan = plan;
  if (kind == native) return call.enqueue(rig.handle, events);
  Arguments arguments{call.spec, {}, call.gemm_entries, call.axpy_entries};
  for (const exercise::Operand& operand : call.operands) {
    arguments.arrays.push_back({operand.buffer(), static_cast<std::size_t>(operand.start),
                                static_cast<std::size_t>(operand.ld)});
  }
  call_foreign(kind, rig, arguments, events);
}

HostMatrix Interface::run(const Rig& rig, Product& product) const {
  INFO(*this << ": " << product.spec);
  enqueue(rig, product);
  if (!plan.empty() && product.spec.alpha != 0.0 && product.spec.k > 0)
    CHECK(last_plan().starts_with(plan.substr(0, plan.find(':'))));
  HostMatrix result = product.download();
  CHECK_EMPTY(product.compare(result));
  check_no_reports(handle(rig));
  return result;
}

std::vector<HostMatrix> Interface::run(const Rig& rig, exercise::Exercise& call) const {
  enqueue(rig, call);
  std::vector<HostMatrix> results = call.download(rig.queue);
  CHECK_EMPTY(call.judge(results).fault);
  check_no_reports(handle(rig));
  return results;
}

void Interface::run(const Rig& rig, const Spec& spec) const {
  Product product(rig, spec);
  run(rig, product);
}

clgemm_handle Interface::handle(const Rig& rig) const {
  if (kind == host) return nullptr;
  return kind == native ? rig.handle.get() : compat::handle_for(rig.queue()).get();
}

Statistics Interface::statistics(const Rig& rig) const {
  Statistics all{.size = sizeof all};
  detail::check(clgemm_get_statistics(handle(rig), &all));
  return all;
}

std::ostream& operator<<(std::ostream& out, const Interface& way) {
  constexpr std::array names{"native", "CLBlast", "clBLAS", "host"};
  return out << names.at(way.kind) << (way.plan.empty() ? "" : " ") << way.plan;
}

void clear_drop_ins() { CLBlastClearCache(); }

}  // namespace clgemm::test
