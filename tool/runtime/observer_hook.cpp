#include "runtime/observer_hook.hpp"

#include "profile/journal.hpp"

namespace warpmem::runtime {

std::unique_ptr<executor::observer> make_observer() { return profile::recorder_from_environment(); }

}  // namespace warpmem::runtime
