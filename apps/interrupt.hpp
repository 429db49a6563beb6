#pragma once

namespace voxgray {

/// From now on Ctrl-C and SIGTERM only set interrupted(). The same signal a second time ends the process.
void defer_interrupts();

bool interrupted();

/// Dies of the deferred signal, so that a shell's loop over runs stops too.
[[noreturn]] void die_of_interrupt();

}  // namespace voxgray
