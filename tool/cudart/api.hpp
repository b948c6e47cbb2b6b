// For the files that define the public calls: the toolkit's declarations, which check their signatures and export them.
#pragma once

#pragma GCC visibility push(default)
#include <cuda_runtime_api.h>
#pragma GCC visibility pop

#include "cudart/call.hpp"
#include "cudart/per_thread.hpp"
