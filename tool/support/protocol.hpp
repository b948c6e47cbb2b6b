// What the command and the runtime library, which live in different processes, agree on.
#pragma once

namespace warpmem::support {

namespace exit_status {
inline constexpr int findings = 120;
inline constexpr int fault = 121;
inline constexpr int unsupported = 122;
inline constexpr int error = 125;
}  // namespace exit_status

namespace variable {
inline constexpr const char* emulated = "WARPMEM_EMULATED";  // the only one that programs may rely on
inline constexpr const char* architecture = "WARPMEM_INTERNAL_ARCH";
inline constexpr const char* max_instructions = "WARPMEM_INTERNAL_MAX_INSTRUCTIONS";
inline constexpr const char* threads = "WARPMEM_INTERNAL_THREADS";
}  // namespace variable

}  // namespace warpmem::support
