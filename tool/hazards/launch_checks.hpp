// The observer behind `warpmem check`.
#pragma once

#include "hazards/context.hpp"

namespace warpmem::hazards {

std::unique_ptr<executor::observer> make_launch_checks(context& shared);

}  // namespace warpmem::hazards
