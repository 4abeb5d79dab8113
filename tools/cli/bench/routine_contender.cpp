#include "cli/bench/routine_contender.hpp"

#include "cli/bench/blas_call.hpp"
#include "cli/host_data.hpp"
#include "cli/memory.hpp"
#include "cli/report.hpp"

#include <climits>
#include <cstring>

namespace clgemm::cli {
namespace {

/// The most powers of two by which one call moves the size of what it overwrites. Adding to it
/// does not count: a sum stops growing when its terms are rounded away.
double drift_of(const Routine& routine, const Exercise& exercise) {
  const exercise::Spec& spec = exercise.spec;
  const auto bits = [](double factor) { return std::abs(std::log2(factor)); };
  if (routine.name == "scal") return bits(std::abs(spec.alpha));
  if (routine.has("cosine")) return bits(std::hypot(spec.alpha.real(), std::abs(spec.beta)));
  if (routine.name == "rotm") return 0.01;  // By the rounding of its parameters.
  if (routine.kind == Routine::Kind::scalars) return 2;
  if (routine.has("diagonal")) {
    // Triangles to solve with are well conditioned; a sum of random terms grows as their root.
    const bool solves = routine.name.substr(2).starts_with('s');
    const auto terms = static_cast<double>(exercise.operands.front().host.layout.rows);
    return bits(std::abs(spec.alpha)) + (solves ? 2 : 1 + bits(terms) / 2);
  }
  double beta = std::abs(spec.beta);
  for (const GemmEntry& entry : exercise.gemm_entries)
    beta = std::max(beta, std::hypot(entry.beta.real, entry.beta.imag));
  return bits(std::max(beta, 1.0));
}

/// Our plans share their buffers, and so the calls that these can bear.
int stamina_of(const Routine& routine, const Exercise& exercise, Index plans) {
  const Type type = exercise.spec.type;
  const double spare_bits = type == Type::f16 ? 8 : is_double(type) ? 900 : 96;
  const double calls = spare_bits / drift_of(routine, exercise) / static_cast<double>(plans);
  return static_cast<int>(calls >= 1 ? std::min<double>(calls, INT_MAX) : 1);
}

/// ROTM's parameters for a full matrix that keeps lengths.
void make_rotation(exercise::Operand& param) {
  constexpr std::array values{-1.0, 0.6, -0.8, 0.8, 0.6};
  param.host.generate([&](Index, Index row, Index) { return values.at(row); });
}

/// Random data has ties, and outside BLAS no rule says which of them a search must find.
void plant_one_extreme(exercise::Operand& x, double extreme) {
  const Layout& layout = x.host.layout;
  for (Index entry = 0; entry < layout.batch; ++entry) {
    for (Index i = 0; i < layout.rows; ++i) {
      if (i == layout.rows / 2) {
        x.set(entry, i, 0, extreme);
      } else if (extreme == 0 && x.host.at(entry, i, 0) == 0.0) {
        x.set(entry, i, 0, 1);
      }
    }
  }
}

/// Their NaN would disqualify a peer that multiplies them by a beta of 0.
void clear_unread_outputs(Exercise& exercise) {
  for (exercise::Operand& operand : exercise.operands)
    if (operand.written && !operand.read) std::ranges::fill(operand.host.bytes, std::byte{});
}

/// Likewise, for a peer that multiplies the imaginary parts of a Hermitian diagonal by 0.
void clear_imaginary_diagonal(exercise::Operand& matrix) {
  if (matrix.structure.triangle == Triangle::both || !matrix.read) return;
  for (Index entry = 0; entry < matrix.host.layout.batch; ++entry)
    for (Index i = 0; i < matrix.host.layout.rows; ++i)
      matrix.set(entry, i, i, matrix.at(entry, i, i).real());
}

/// As much memory, with its pages in place, which makes a copy into it several times quicker.
HostMatrix room_for(const HostMatrix& matrix) {
  HostMatrix room =
      blank({matrix.type, Layout::dense(1, std::ssize(matrix.bytes) / size_of(matrix.type))});
  room.layout = matrix.layout;
  return room;
}

/// "sgemv", "scnrm2", "isamax".
std::string blas_name(std::string_view function, Type type) {
  if (is_16_bit(type)) throw Unavailable("it has no routines that compute 16-bit types in f32");
  const char real = is_double(type) ? 'd' : 's';
  const char letter = !is_complex(type) ? real : is_double(type) ? 'z' : 'c';
  if (function.ends_with("max") || function.ends_with("min"))
    return formatted("i{}{}", letter, function.substr(1));
  if (is_complex(type) && (function == "nrm2" || function == "asum"))
    return formatted("{}{}{}", real, letter, function);
  const bool unconjugated = is_complex(type) && (function == "dot" || function == "ger");
  return formatted("{}{}{}", letter, function, unconjugated ? "u" : "");
}

class Ours : public RoutineContender {
 public:
  Ours(const Device& device, Task& task, const std::string& plan)
      : RoutineContender(task), device_(device), options_{.plan = plan} {
    const bool used = task.exercise.operands.front().buffer() != nullptr;
    used ? restore() : task.exercise.upload(device.context);
    require_spare_memory();
  }

  void enqueue() override { task_.exercise.enqueue(device_.handle, options_); }
  void finish() override { device_.queue.finish(); }
  std::string detail() const override { return last_plan(); }

 private:
  void write(std::size_t operand) override {
    write_buffer(device_, operands_[operand].buffer, operands_[operand].host.bytes);
  }

  void read(std::size_t operand, HostMatrix& result) override {
    read_buffer(device_, operands_[operand].buffer, result.bytes);
  }

  const Device& device_;
  clgemm::BlasOptions options_;
};

}  // namespace

Task::Task(const exercise::Spec& call, const BenchOptions& options)
    : routine(routine_named(call.routine)),
      exercise(call),
      stamina(stamina_of(routine, exercise, std::max<Index>(std::ssize(options.plans), 1))) {
  if (routine.name == "rotm") make_rotation(exercise.operand("param"));
  if (routine.name == "imax") plant_one_extreme(exercise.operand("x"), 2);
  if (routine.name == "imin") plant_one_extreme(exercise.operand("x"), -2);
  if (routine.name == "iamin") plant_one_extreme(exercise.operand("x"), 0);
  if (routine.has("beta") || routine.has("real_beta")) clear_unread_outputs(exercise);
  if (routine.is_hermitian()) std::ranges::for_each(exercise.operands, clear_imaginary_diagonal);
}

exercise::Judgement Task::judge(std::vector<HostMatrix> results) {
  const auto same = [](const HostMatrix& one, const HostMatrix& other) {
    return std::memcmp(one.bytes.data(), other.bytes.data(), one.bytes.size()) == 0;
  };
  if (!std::ranges::equal(results, judged_, same)) {
    judgement_ = exercise.judge(results);
    judged_ = std::move(results);
  }
  return judgement_;
}

void RoutineContender::restore() {
  for (std::size_t i = 0; i < operands_.size(); ++i)
    if (operands_[i].written) write(i);
  finish();
  calls_made_ = 0;
}

int RoutineContender::prepare(int calls) {
  const int run = std::min(calls, task_.stamina);
  if (calls_made_ + run > task_.stamina) restore();
  calls_made_ += run;
  return run;
}

Json RoutineContender::findings() {
  std::vector<HostMatrix> results;
  for (std::size_t i = 0; i < operands_.size(); ++i)
    if (operands_[i].written) read(i, results.emplace_back(room_for(operands_[i].host)));
  const exercise::Judgement judgement = task_.judge(std::move(results));
  Json check{{"right", judgement.fault.empty()},
             {"relative_error", number(judgement.relative_error)}};
  if (!judgement.fault.empty()) check["fault"] = judgement.fault;
  return {{"check", check}};
}

RoutinePeer::RoutinePeer(Task& task, Dialect dialect)
    : RoutineContender(task), dialect_(std::move(dialect)) {
  std::ranges::copy_if(dialect_.forms, std::back_inserter(forms_),
                       [&](const Form& form) { return form.routine == spec_.routine; });
  if (forms_.empty()) forms_.push_back({spec_.routine});
  dialect_.library.find(symbol_of(forms_.front()));
  if (spec_.increment_x < 0 && task.routine.group == "level1" && !task.routine.has("y"))
    throw Unavailable("BLAS does nothing with a lone vector whose increment is negative");
}

std::string RoutinePeer::symbol_of(const Form& form) const {
  const std::string_view single = form.routine.substr(0, form.routine.find("_list"));
  return dialect_.symbol(blas_name(form.function.empty() ? single : form.function, spec_.type));
}

void RoutinePeer::use_way(std::size_t way) {
  way_ = way;
  calls_.clear();
  restore();
}

void RoutinePeer::compose() {
  void* function = dialect_.library.find(symbol_of(form()));
  const std::string_view own =
      form().arguments.empty() ? task_.routine.arguments : form().arguments;
  const std::vector<std::string> words = split(framed(std::string(own)), ' ');
  std::vector<ForeignCall> calls(std::ranges::count(words, "batch") > 0 ? 1 : spec_.batch,
                                 ForeignCall(function));
  for (Index entry = 0; entry < std::ssize(calls); ++entry)
    for (const std::string& word : words) add(calls[entry], word, entry);
  calls_ = std::move(calls);
}

void RoutinePeer::enqueue() {
  if (calls_.empty()) compose();
  for (Index entry = 0; entry < std::ssize(calls_); ++entry) make(calls_[entry], entry);
}

std::string RoutinePeer::detail() const {
  return formatted("{}; {}{}{}{}", dialect_.description, symbol_of(form()),
                   calls_.size() > 1 ? " for each entry" : "", form().remark.empty() ? "" : ", ",
                   form().remark);
}

std::optional<Index> RoutinePeer::integer(std::string_view word) const {
  const Constants& constants = dialect_.constants;
  const auto op = [&](bool transposed, bool conjugated) {
    return constants.no_transpose + (!transposed                            ? 0
                                     : conjugated && is_complex(spec_.type) ? 2
                                                                            : 1);
  };
  const bool lower = spec_.triangle == Triangle::lower;
  const std::pair<std::string_view, Index> integers[] = {
      {"m", spec_.m},
      {"n", spec_.n},
      {"k", spec_.k},
      {"batch", spec_.batch},
      {"below", spec_.below},
      {"above", spec_.above},
      {"width", lower ? spec_.below : spec_.above},
      {"order", BlasCall::cblas_col_major - (spec_.order == Order::row_major ? 1 : 0)},
      {"op_a", op(spec_.transpose_a, spec_.conjugate)},
      {"op_b", op(spec_.transpose_b, spec_.conjugate)},
      {"transpose", op(spec_.transpose_a, false)},
      {"adjoint", op(spec_.transpose_a, true)},
      {"triangle", lower ? constants.lower : constants.upper},
      {"diagonal", constants.non_unit + (spec_.unit_diagonal ? 1 : 0)},
      {"side", constants.left + (spec_.side == Side::left ? 0 : 1)},
      {"0", 0},
      {"1", 1}};
  for (const auto& [name, value] : integers)
    if (name == word) return narrow(value);
  return std::nullopt;
}

std::optional<std::pair<Scalar, Type>> RoutinePeer::scalar(std::string_view word,
                                                           Index entry) const {
  const Exercise& exercise = task_.exercise;
  const auto from_c = [](clgemm_scalar value) { return Scalar(value.real, value.imag); };
  Scalar alpha = spec_.alpha, beta = spec_.beta;
  if (!exercise.axpy_entries.empty()) alpha = from_c(exercise.axpy_entries[entry].alpha);
  if (!exercise.gemm_entries.empty()) {
    alpha = from_c(exercise.gemm_entries[entry].alpha);
    beta = from_c(exercise.gemm_entries[entry].beta);
  }
  if (word == "alpha") return std::pair(alpha, spec_.type);
  if (word == "beta" || word == "sine") return std::pair(beta, spec_.type);
  if (word == "real_alpha" || word == "cosine") return std::pair(alpha, real_type(spec_.type));
  if (word == "real_beta") return std::pair(beta, real_type(spec_.type));
  if (word == "zero") return std::pair(Scalar(), spec_.type);
  return std::nullopt;
}

void RoutinePeer::add(ForeignCall& call, std::string_view word, Index entry) {
  if (word.ends_with("[]")) return add_array(call, word.substr(0, word.size() - 2));
  if (const auto value = integer(word)) return call.add_integer(*value);
  if (const auto value = scalar(word, entry)) return add_scalar(call, value->first, value->second);
  const std::size_t index = index_of(word);
  add_place(call, index, start_of(index, entry));
  const bool has_step = word.size() == 1 && std::string_view("ABCxyz").find(word) != word.npos;
  if (has_step && !operands_[index].structure.packed) call.add_integer(narrow(operands_[index].ld));
}

void RoutinePeer::add_array(ForeignCall& call, std::string_view word) {
  std::vector<Scalar> values(spec_.batch);
  if (const auto value = integer(word)) {
    std::ranges::fill(values, static_cast<double>(*value));
    return call.add_pointer(keep(values, Type::i32));
  }
  if (scalar(word, 0)) {
    for (Index entry = 0; entry < spec_.batch; ++entry) values[entry] = scalar(word, entry)->first;
    return call.add_pointer(keep(values, spec_.type));
  }
  const std::size_t index = index_of(word);
  std::vector<Index> starts(spec_.batch);
  for (Index entry = 0; entry < spec_.batch; ++entry) starts[entry] = start_of(index, entry);
  add_places(call, index, starts);
}

std::size_t RoutinePeer::index_of(std::string_view operand) const {
  return &task_.exercise.operand(operand) - operands_.data();
}

Index RoutinePeer::start_of(std::size_t operand, Index entry) const {
  const exercise::Operand& own = operands_[operand];
  if (!task_.exercise.gemm_entries.empty()) {
    const GemmEntry& at = task_.exercise.gemm_entries[entry];
    return own.start + (own.name == "A"   ? at.a_offset
                        : own.name == "B" ? at.b_offset
                                          : at.c_offset);
  }
  if (!task_.exercise.axpy_entries.empty()) {
    const AxpyEntry& at = task_.exercise.axpy_entries[entry];
    return own.start + (own.name == "x" ? at.x_offset : at.y_offset);
  }
  return own.start + (own.host.layout.batch == 1 ? 0 : entry * own.host.layout.batch_stride);
}

const void* RoutinePeer::keep(std::span<const Scalar> values, Type type) {
  HostMatrix& kept = kept_.emplace_back(type, Layout::dense(1, std::ssize(values)));
  kept.generate([&](Index, Index, Index i) { return values[i]; });
  return kept.bytes.data();
}

std::unique_ptr<Contender> make_contender(const Entrant& entrant, const Device& device,
                                          Task& task) {
  if (entrant.name == "clblast") return make_clblast(device, task);
  if (entrant.name == "openblas") return make_openblas(task);
  if (entrant.name == "cublas") return make_cublas(device, task);
  return std::make_unique<Ours>(device, task, entrant.plan);
}

}  // namespace clgemm::cli
