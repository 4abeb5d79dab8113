#include "blas/workspace.hpp"

#include <bit>

namespace clgemm::blas {
namespace {

/// With fewer, the launches would cost more than the workspace saves.
constexpr Index fewest_lines = 16;

}  // namespace

Index take_workspace(Steps& steps, Index bytes, Index least, Index wanted) {
  // On a CPU this stays in the caches. On a GPU it is enough to hide the cost of the launches.
  const Index best = steps.device().compute_units * (Index{2} << 20);
  Index count = std::min({wanted, std::max(best / bytes, least), steps.workspace_limit() / bytes});
  while (count > 0 && steps.workspace(count * bytes) == nullptr) count /= 2;
  return count;
}

Workspace::Workspace(Steps& steps, Type type, Index lines, Index length, Index batch, bool square)
    : type_(type), lines_(lines) {
  const Index elements = steps.workspace_limit() / size_of(type);
  const auto each = [&] { return pitch(lines_) * pitch(square ? lines_ : length); };
  while (each() > elements && lines_ > fewest_lines)
    lines_ = static_cast<Index>(std::bit_floor<std::uint64_t>(lines_ - 1));
  batch_ = std::clamp<Index>(elements / each(), 1, batch);
  buffer_ = steps.workspace(batch_ * each() * size_of(type));
}

Index Workspace::pitch(Index length) const {
  const Index bytes = length * size_of(type_);
  return round_up(bytes, bytes < 1024 ? 16 : 128) / size_of(type_);
}

std::vector<Entries> Workspace::parts_of(Index batch) const {
  std::vector<Entries> parts;
  parts.reserve(ceil_div(batch, batch_));
  for (Index first = 0; first < batch; first += batch_)
    parts.push_back({first, std::min(batch_, batch - first)});
  return parts;
}

View Workspace::like(const View& model, bool by_rows) const {
  if (!by_rows) return like(model.transposed()).transposed();
  const Layout& shape = model.layout;
  const Index stride = pitch(shape.cols);
  return {"the workspace",
          buffer_,
          type_,
          {shape.rows, shape.cols, stride, 1, 0, shape.batch, shape.rows * stride}};
}

}  // namespace clgemm::blas
