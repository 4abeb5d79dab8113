#include "diagnosis/side.hpp"

namespace clgemm::diagnosis {
namespace {

double mean_error(const std::vector<Probe>& probes) {
  double sum = 0;
  for (const Probe& probe : probes) sum += std::isfinite(probe.truth.error) ? probe.truth.error : 0;
  return sum / static_cast<double>(probes.size());
}

/// Six deviations of what the product loses if the largest of these activations becomes 127.
double loss_in_8_bits(const Values& weights, const Values& activations) {
  double largest = 0, squares = 0;
  for (const Scalar& x : activations) largest = std::max(largest, std::abs(x.real()));
  for (const Scalar& weight : weights) squares += std::norm(weight);
  return 6 * largest / 127 * std::sqrt(squares / 12);
}

}  // namespace

Test test_of(const Inquiry& inquiry, const Side& side, const Decoder& decode) {
  const Scene& scene = inquiry.scene;
  const bool may_quantise = !is_integer(scene.problem.type) &&
                            !(side.is_b ? scene.problem.a : scene.problem.b).is_coded();
  const double most = may_quantise ? mean_error(inquiry.wrong) / 8 : 0;
  return [=, &scene](const Probe& probe) {
    const Index entry = scene.entry_of_inputs(probe.at), line = side.line_of(probe.at);
    const Values other = side.is_b ? scene.row_of_a(probe.at) : scene.col_of_b(probe.at);
    Values decoded(other.size());
    for (Index p = 0; Scalar & value : decoded) value = decode(entry, line, p++);
    const auto feed_of = [](const Values& values) -> Feed {
      return [&values](Piece piece, Index first) {
        std::copy_n(values.begin() + first, piece.size(), piece.begin());
      };
    };
    Exact exact =
        scene.finish(scene.dot(feed_of(decoded), feed_of(other), scene.all_terms()), probe.at);
    exact.piled = std::min(most, std::abs(scene.factors.alpha) * loss_in_8_bits(decoded, other));
    return scene.compare(probe.truth.got, exact);
  };
}

}  // namespace clgemm::diagnosis
