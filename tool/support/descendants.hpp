// The processes that this one has started, directly or not.
#pragma once

namespace warpmem::support {

// A process whose parent ends becomes this one's child from now on, and so stays a descendant.
void adopt_orphans();

void signal_descendants(int signal);

// Kills them all, and returns when they are gone.
void kill_descendants();

}  // namespace warpmem::support
