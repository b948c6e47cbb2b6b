// The observer behind `warpmem explain`.
#pragma once

#include <functional>
#include <memory>

#include "executor/observer.hpp"
#include "profile/journal.hpp"
#include "support/protocol.hpp"

namespace warpmem::profile {

// Gives the machine code of the kernel that is being launched.
using assembler = std::function<support::assembly()>;

// Calls `report` as each recorded launch ends.
std::unique_ptr<executor::observer> make_recorder(settings chosen, assembler assemble,
                                                  std::function<void(launch)> report);

}  // namespace warpmem::profile
