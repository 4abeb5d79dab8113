// Which of a processor's instructions kernels may use by inline assembly. A wrong answer ends the
// process, where no proof can catch it, so in doubt there are none.
#pragma once

#include "core/device_facts.hpp"

namespace clgemm::runtime {

using InstructionSets = decltype(DeviceFacts::instructions);

/// Those that CLGEMM_WITHHOLD_INSTRUCTIONS names. Throws Status::invalid_argument for other words.
InstructionSets withheld_instructions();

/// Of the sets that the host `offers`, those that the device runs and its compiler takes.
InstructionSets usable_instructions(const DeviceFacts& device, const InstructionSets& offers,
                                    const InstructionSets& withheld);

}  // namespace clgemm::runtime
