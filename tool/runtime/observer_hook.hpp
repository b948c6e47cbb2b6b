#pragma once

#include <memory>

#include "executor/observer.hpp"

namespace warpmem::runtime {

// The analysis that the environment asks for, or null. Called once in a process, before its first launch. The observer
// is destroyed at exit, and before a fault ends the process.
std::unique_ptr<executor::observer> make_observer();

}  // namespace warpmem::runtime
