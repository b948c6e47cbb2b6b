// What a rule is, and the helpers that rules share. docs/rules.md says how to add one.
#pragma once

#include <fmt/format.h>

#include <optional>
#include <span>
#include <string_view>

#include "profile/result.hpp"

namespace warpmem::rules {

// A warning's fix makes a kernel that is bound by the pattern at least 1.5 times as fast.
// benchmarks/explain/thresholds.cu measures where each pattern crosses that line.
enum class severity : std::uint8_t { note, warning };

struct diagnosis {
  severity level = severity::note;
  std::string what;  // in numbers
  std::string why;
  std::string fix;
};

struct rule {
  std::string_view name;
  std::string_view summary;
  std::string_view explanation;
  std::optional<diagnosis> (*check)(const profile::access&, const profile::launch&);
};

// The most specific first.
std::span<const rule* const> all();

// Null for an unknown name.
const rule* find(std::string_view name);

// The text of examples/NAME.cuh: a kernel that breaks the rule, and its fix.
std::string_view example_of(const rule& which);

const char* name_of(severity level);

inline severity warning_if(bool condition) { return condition ? severity::warning : severity::note; }

// A load or store of global memory that each lane addresses for itself.
bool is_global_transfer(const profile::access& access);

// The lanes leave gaps in their sectors, and are enough to make that a pattern.
bool is_uncoalesced(const profile::access& access);

// Most of a warp takes part, and its sectors are far from full. Stray lanes at an edge are not worth a warning.
bool wastes_many_sectors(const profile::access& access);

// Many reads of little memory, which the L1 cache can hold.
bool is_table(const profile::access& access);

// Its look-ups are spread too widely for even that cache.
bool is_slow_table(const profile::access& access);

// "12", or "3.5": a mean, with no more digits than matter.
std::string mean(double value);

// "1 byte" or "4 bytes".
std::string amount(std::uint64_t count, std::string_view noun);

// "36 sectors a warp where 12 would do", for so many requests.
std::string cost_against_ideal(const profile::access& access, std::uint32_t requests = 1);

}  // namespace warpmem::rules
