// These end the process with the status for something unsupported. This header brings in none of the toolkit's.
#pragma once

namespace warpmem::driver {

// Under a test runner this one returns an error instead.
int stop_at_driver_call(const char* name);
[[noreturn]] void stop_at_closed_call(const char* library, const char* name);

}  // namespace warpmem::driver
