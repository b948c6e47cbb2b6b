// What a rule is, and the helpers that rules share. docs/rules.md says how to add one.
#pragma once

#include <fmt/format.h>

#include <optional>
#include <span>
#include <string_view>

#include "profile/result.hpp"

namespace warpmem::rules {

// What a fix does to an access. gain.cpp works out the time that it saves.
enum class remedy : std::uint8_t {
  coalesce,         // adjacent lanes use adjacent elements
  move_whole,       // each record moves once, to or from where it is
  widen,            // each thread moves several elements at once
  avoid_conflicts,  // of shared memory
  stage_on_chip,    // a table, or a thread's array
  remove,
  drop_repeats,
  combine_atomics,
  fill_lanes,
  enlarge_blocks,
};

struct diagnosis {
  remedy cure = remedy::coalesce;
  std::string what;  // in numbers
  std::string why;
  std::string fix;
  // Accesses of one rule and one cause get one finding, and are mended together. So do those on one line.
  std::string cause{};
  bool may_lead = true;       // if not, it is mended with the others, but is not the place to report
  bool is_of_kernel = false;  // the place to report is the kernel's definition
  double cost_left = 0;       // for avoid_conflicts: the share of the excess that stays
};

struct rule {
  std::string_view name;
  std::string_view summary;
  std::string_view explanation;
  std::optional<diagnosis> (*check)(const profile::access&, const profile::launch&);
  // In place of a diagnosis's fix, which speaks of C++.
  std::string_view triton_fix, numba_fix;
  // Sound kernels often have the pattern, so it is reported only where its fix would gain something.
  bool needs_gain = false;
};

// The most specific first.
std::span<const rule* const> all();

// Null for an unknown name.
const rule* find(std::string_view name);

// The text of examples/NAME.cuh: a kernel that breaks the rule, and its fix.
std::string_view example_of(const rule& which);

// A diagnosis::cause for all the accesses to this one's array.
std::string same_array(const profile::access& access);

std::uint64_t block_threads(const profile::launch& launch);

// A load or store of global memory that each lane addresses for itself.
bool is_global_transfer(const profile::access& access);

// The lanes leave gaps in their sectors, and are enough to make that a pattern.
bool is_uncoalesced(const profile::access& access);

// How often the access uses each byte that it touches.
double uses_of_a_byte(const profile::access& access);

// Lanes are evenly spaced, and further apart than a struct is long.
bool walks_down_columns(const profile::access& access);

// The kernel walks down columns wherever its lanes differ at all, so swapping x and y in its indices mends all.
bool has_swapped_axes(const profile::launch& launch);

// Many reads of little memory, which the L1 cache can hold.
bool is_table(const profile::access& access);

// "12", or "3.5": a mean, with no more digits than matter.
std::string mean(double value);

// "1 byte" or "4 bytes".
std::string amount(std::uint64_t count, std::string_view noun);

// "36 sectors a warp where 12 would do", for so many requests.
std::string cost_against_ideal(const profile::access& access, std::uint32_t requests = 1);

}  // namespace warpmem::rules
