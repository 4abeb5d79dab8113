// Weights, copied once into the layout that a device's kernels like best.
#pragma once

#include "runtime/operand.hpp"
#include "runtime/runtime.hpp"
#include "runtime/step_list.hpp"

namespace clgemm::engine {

/// The products that the weights are meant for.
struct Use {
  Type activations;
  bool has_scales;
  F32Math math;
};

/// The copy's view, which has no buffer yet.
runtime::View best_view(const runtime::View& weights, const Use& use, const DeviceFacts& device);

struct Room {
  cl::Buffer buffer;
  runtime::View view;
};

/// Checks the weights, which are k x n, and allocates their copy. Throws an Error.
Room make_room_for(const runtime::View& weights, const Use& use, const runtime::Runtime& runtime);

/// Adds the steps that fill it.
void prepare(runtime::StepList& list, const runtime::View& weights, const runtime::View& copy);

}  // namespace clgemm::engine
