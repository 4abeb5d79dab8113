#include "batches.hpp"

#include <clgemm/types.hpp>

#include <algorithm>

namespace clgemm::python {
namespace {

cl_mem root_of(cl_mem buffer) {
  cl_mem parent = nullptr;
  if (buffer != nullptr)
    clGetMemObjectInfo(buffer, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &parent, nullptr);
  return parent != nullptr ? parent : buffer;
}

void check_inside(const View& view) {
  if (view.begin == view.end || view.first.buffer == nullptr) return;
  std::size_t size = 0;
  clGetMemObjectInfo(view.first.buffer, CL_MEM_SIZE, sizeof size, &size, nullptr);
  if (view.begin >= 0 && view.end <= static_cast<Index>(size)) return;
  throw Error(Status::buffer_too_small,
              view.name + ": it spans bytes " + std::to_string(view.begin) + " to " +
                  std::to_string(view.end) + "; the buffer holds " + std::to_string(size),
              view.name);
}

}  // namespace

Batches::Batches(std::span<const View> views) : views_(views) {
  for (std::size_t v = 0; v < views.size(); ++v) {
    const std::vector<Axis>& own = views[v].batch;
    if (own.size() > axes_.size()) axes_.resize(own.size(), {1, std::vector<Index>(views.size())});
    for (std::size_t i = 0; i < own.size(); ++i) {
      const Axis& axis = own[own.size() - 1 - i];
      if (axis.extent == 1) continue;
      axes_[i].extent = axis.extent;
      axes_[i].strides[v] = axis.stride;
    }
  }
  if (std::ranges::any_of(axes_, [](const SharedAxis& axis) { return axis.extent == 0; })) {
    // The library still checks the other arguments.
    axes_ = {{0, std::vector<Index>(views.size(), 1)}};
    return;
  }
  std::erase_if(axes_, [](const SharedAxis& axis) { return axis.extent == 1; });
  merge_axes();
  std::ranges::sort(axes_, {}, &SharedAxis::extent);
  for (std::size_t i = 0; i + 1 < axes_.size(); ++i) calls_ *= axes_[i].extent;
  if (calls_ == 1) return;
  for (const View& view : views) check_inside(view);
  check_apart();
}

void Batches::merge_axes() {
  for (std::size_t i = 0; i + 1 < axes_.size();) {
    SharedAxis& inner = axes_[i];
    const SharedAxis& outer = axes_[i + 1];
    const auto continues = [&](Index step, Index leap) { return leap == step * inner.extent; };
    if (std::ranges::equal(inner.strides, outer.strides, continues)) {
      inner.extent *= outer.extent;
      axes_.erase(axes_.begin() + static_cast<std::ptrdiff_t>(i) + 1);
    } else {
      ++i;
    }
  }
}

void Batches::check_apart() const {
  for (const View& output : views_) {
    if (!output.written || output.first.buffer == nullptr) continue;
    const auto refuse = [&](const std::string& cause) {
      throw Error(Status::overlap, output.name + ": " + cause, output.name);
    };
    if (output.tangled) refuse("it has elements that share memory");
    for (const View& other : views_) {
      if (&other != &output && root_of(other.first.buffer) == root_of(output.first.buffer))
        refuse("it shares a buffer with " + other.name);
    }
  }
}

clgemm_matrix Batches::matrix(Index call, std::size_t view) const {
  clgemm_matrix matrix = views_[view].first;
  if (axes_.empty()) return matrix;
  for (const SharedAxis& axis : std::span(axes_).first(axes_.size() - 1)) {
    matrix.offset += call % axis.extent * axis.strides[view];
    call /= axis.extent;
  }
  matrix.batch = axes_.back().extent;
  matrix.batch_stride = axes_.back().strides[view];
  return matrix;
}

}  // namespace clgemm::python
