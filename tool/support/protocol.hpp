// What the command and core, which lives in the user's processes, agree on. Both are built from this source.
#pragma once

#include <cstdint>
#include <string>
#include <variant>

#include "support/failure.hpp"
#include "support/hazard.hpp"

namespace warpmem::support {

namespace variable {
inline constexpr const char* emulated = "WARPMEM_EMULATED";  // the only one that programs may rely on
inline constexpr const char* architecture = "WARPMEM_INTERNAL_ARCH";
inline constexpr const char* max_instructions = "WARPMEM_INTERNAL_MAX_INSTRUCTIONS";
inline constexpr const char* threads = "WARPMEM_INTERNAL_THREADS";
inline constexpr const char* folder = "WARPMEM_INTERNAL_FOLDER";  // has the command's socket, and the journal
inline constexpr const char* errors = "WARPMEM_INTERNAL_ERRORS";  // identity_of() the command's standard error
inline constexpr const char* check_bytes = "WARPMEM_INTERNAL_CHECK_BYTES";  // the checks' limit; 0 for no checks
inline constexpr const char* strict = "WARPMEM_INTERNAL_STRICT";
}  // namespace variable

// A process's first launch has passed its checks. It may never run, if it is for a graph.
struct first_accepted_launch {
  void serialize(auto& /*archive*/) {}
};

// A process is about to run its first kernel.
struct first_launch {
  void serialize(auto& /*archive*/) {}
};

struct refused_launch {
  std::string kernel;  // demangled; empty if the program named something else
  std::string reason;
  auto operator<=>(const refused_launch&) const = default;
  void serialize(auto& archive) { archive(kernel, reason); }
};

// The command prints each text once.
struct warning {
  std::string text;
  void serialize(auto& archive) { archive(text); }
};

// Core is ending a process.
struct stop {
  int process = 0;
  int status = exit_status::error;
  std::string report;
  bool is_assertion = false;  // or a trap: the kernel stopped itself
  void serialize(auto& archive) { archive(process, status, report, is_assertion); }
};

// A kernel has read out of bounds, and goes on as --keep-going asks.
struct bad_read {
  std::string report;
  void serialize(auto& archive) { archive(report); }
};

// A process has run the launches that --stop-after asks for. The command ends the program.
struct last_launch {
  void serialize(auto& /*archive*/) {}
};

// Asks for one kernel's machine code. The answer is an assembly; the other messages have none.
struct assembly_request {
  std::string ptx;                  // of the kernel's whole module
  std::string kernel;               // mangled
  std::string target;               // "sm_90"
  bool is_debug = false;            // built with -G
  std::uint32_t max_registers = 0;  // from -maxrregcount; 0 for no limit
  std::string ptxas{};              // the program's own, such as Triton's; empty for the toolkit's
  void serialize(auto& archive) { archive(ptx, kernel, target, is_debug, max_registers, ptxas); }
};

struct assembly {
  std::string error;  // why there is no cubin; empty if there is one
  std::string cubin;
  std::string messages;   // of `ptxas -v`
  bool is_linked = true;  // if not, it leaves out the functions and shared variables of other files
  void serialize(auto& archive) { archive(error, cubin, messages, is_linked); }
};

using message = std::variant<first_accepted_launch, first_launch, refused_launch, warning, stop, bad_read, last_launch,
                             hazard, assembly_request>;

}  // namespace warpmem::support
