// Passes the host's faults on protected pages to the checks, and all others to whatever handled them before.
#pragma once

namespace warpmem::core {

// Call it again whenever pages have been protected, since the program may install handlers of its own at any time.
void catch_host_faults();

}  // namespace warpmem::core
