#include "runtime/observer_hook.hpp"

namespace warpmem::runtime {

std::unique_ptr<executor::observer> make_observer() { return nullptr; }

}  // namespace warpmem::runtime
