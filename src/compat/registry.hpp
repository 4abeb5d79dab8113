// The calls of the drop-ins carry no handle, so one is kept here for each recent queue.
#pragma once

#include <clgemm/clgemm.h>

#include <memory>

namespace clgemm::compat {

inline constexpr std::size_t most_contexts = 8, most_queues = 64;

using SharedHandle = std::shared_ptr<clgemm_handle_s>;

/// The handles of one device divide one handle's scratch limit among them.
SharedHandle handle_for(cl_command_queue queue);

/// A handle that another thread is using goes when that call returns.
void forget_handles();

}  // namespace clgemm::compat
