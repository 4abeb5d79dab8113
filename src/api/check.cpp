#include "api/boundary.hpp"
#include "api/host_call.hpp"
#include "api/json.hpp"
#include "diagnosis/report.hpp"

using namespace clgemm;
using api::guarded;
using api::HostCall;
using api::read_host_call;
using diagnosis::Findings;

namespace {

constexpr clgemm_cause_id to_c(diagnosis::CauseId id) {
  return static_cast<clgemm_cause_id>(id) + 1;
}

static_assert(to_c(diagnosis::CauseId::swapped_operands) == CLGEMM_CAUSE_SWAPPED_OPERANDS &&
              to_c(diagnosis::CauseId::wrong_group) == CLGEMM_CAUSE_WRONG_GROUP);

clgemm_comparison to_c(const reference::Comparison& of) {
  return {of.entry,
          of.row,
          of.col,
          {of.got.real(), of.got.imag()},
          {of.expected.real(), of.expected.imag()},
          of.error,
          of.bound};
}

clgemm_cause to_c(const diagnosis::Cause& cause) {
  return {to_c(cause.id), name_of(cause.id).data(), cause.share, cause.evidence.c_str(),
          cause.advice.c_str()};
}

template <class Value>
auto to_c(const std::vector<Value>& values) {
  std::vector<decltype(to_c(values[0]))> all(values.size());
  std::ranges::transform(values, all.begin(), [](const Value& value) { return to_c(value); });
  return all;
}

/// A report, and all that it points to.
class Report : public clgemm_check_report {
 public:
  Report(const Findings& findings, const api::Json& all)
      : causes_(findings.causes),
        c_causes_(to_c(causes_)),
        mismatches_(to_c(findings.verdict.mismatches)),
        text_(diagnosis::format_findings(all)),
        json_(api::to_text(all)) {
    const reference::Verdict& verdict = findings.verdict;
    static_cast<clgemm_check_report&>(*this) = {
        .right = verdict.right() ? 1 : 0,
        .rows = verdict.rows,
        .rows_recomputed = verdict.rows,
        .rows_unchecked = 0,
        .wrong = verdict.wrong,
        .relative_error = verdict.relative_error,
        .worst = to_c(verdict.worst),
        .mismatch_count = mismatches_.size(),
        .mismatches = mismatches_.data(),
        .cause_count = c_causes_.size(),
        .causes = c_causes_.data(),
        .text = text_.c_str(),
        .json = json_.c_str(),
        .undecided = verdict.undecided() ? 1 : 0,
        .of_pre_activation = verdict.of_pre_activation ? 1 : 0};
  }
  Report(const Report&) = delete;
  Report& operator=(const Report&) = delete;

 private:
  std::vector<diagnosis::Cause> causes_;
  std::vector<clgemm_cause> c_causes_;
  std::vector<clgemm_comparison> mismatches_;
  std::string text_, json_;
};

Footprint footprint_of(const HostView& view) {
  return {view.layout, size_of(view.type), reinterpret_cast<std::intptr_t>(view.data)};
}

void check_apart(const std::optional<HostView>& view, const std::string& name,
                 const HostView& result, const char* advice = "; copy it before the product") {
  if (view && overlaps(footprint_of(*view), footprint_of(result)))
    throw Error(Status::overlap, name + ": it shares memory with the result" + advice, name);
}

using Judge = Findings (*)(const reference::Gemm&, const HostView& result);

Findings findings_of(HostCall call, Judge judge) {
  const HostView& result = call.result;
  if (result.layout.empty()) return {};
  check_apart(call.gemm.gate, "gate", result);
  check_apart(call.gemm.residual, "residual", result);
  check_apart(call.gemm.pre_activation, "pre-activation", result, "");
  if (call.gemm.knows_c) {
    check_apart(call.gemm.c, "initial C", result);
    return judge(call.gemm, result);
  }
  if (call.gemm.beta != 0.0) {
    throw Error(Status::invalid_argument,
                "initial C: beta is not 0, so initial_c must hold C as it was before the product",
                "initial C");
  }
  const HostMatrix unknown = diagnosis::unknown_initial_c(result.type, result.layout);
  call.gemm.c = unknown.view();
  return judge(call.gemm, result);
}

template <class... Arguments>
clgemm_status report_on(Judge judge, const clgemm_check_report** report, Arguments... arguments) {
  return guarded([&] {
    api::required(report, "report") = nullptr;
    const HostCall call = read_host_call(arguments...);
    const Findings findings = findings_of(call, judge);
    *report = new Report(findings, to_json(findings, call.result.type));
  });
}

/// Rows in no group are copied only if they are known.
void copy_into(const HostView& target, const HostMatrix& values, const reference::Gemm& gemm) {
  const Layout& layout = target.layout;
  const bool whole = gemm.offsets.empty() || gemm.knows_c;
  const Index first = whole ? 0 : gemm.offsets.front(),
              end = whole ? layout.rows : gemm.offsets.back();
  for (Index entry = 0; entry < layout.batch; ++entry) {
    for (Index row = first; row < end; ++row) {
      for (Index col = 0; col < layout.cols; ++col) {
        const Scalar value = values.at(entry, row, col);
        store_element(target.type, const_cast<void*>(target.data), layout.index(entry, row, col),
                      target.conjugate ? std::conj(value) : value);
      }
    }
  }
}

}  // namespace

clgemm_status clgemm_reference_gemm(clgemm_scalar alpha, const clgemm_host_array* a,
                                    const clgemm_host_array* b, clgemm_scalar beta,
                                    const clgemm_host_array* c,
                                    const clgemm_check_options* options) {
  return guarded([&] {
    const HostCall call = read_host_call(alpha, a, b, beta, c, options);
    if (call.result.layout.empty()) return;
    const reference::Gemm &gemm = call.gemm, before = gemm.before_activation();
    check_apart(gemm.pre_activation, "pre-activation", call.result, "");
    // Either output may overlap the inputs.
    const HostMatrix result = reference::compute(gemm);
    if (gemm.pre_activation) copy_into(*gemm.pre_activation, reference::compute(before), before);
    copy_into(call.result, result, gemm);
  });
}

clgemm_status clgemm_check_gemm(clgemm_scalar alpha, const clgemm_host_array* a,
                                const clgemm_host_array* b, clgemm_scalar beta,
                                const clgemm_host_array* c, const clgemm_check_options* options,
                                const clgemm_check_report** report) {
  return report_on(diagnosis::examine, report, alpha, a, b, beta, c, options);
}

clgemm_status clgemm_compare_gemm(clgemm_scalar alpha, const clgemm_host_array* a,
                                  const clgemm_host_array* b, clgemm_scalar beta,
                                  const clgemm_host_array* c, const clgemm_check_options* options,
                                  const clgemm_check_report** report) {
  const Judge compare = [](const reference::Gemm& gemm, const HostView& result) {
    return Findings{diagnosis::judge(gemm, result)};
  };
  return report_on(compare, report, alpha, a, b, beta, c, options);
}

void clgemm_destroy_check_report(const clgemm_check_report* report) {
  delete static_cast<const Report*>(report);
}
