#include <algorithm>

#include "rules/rule.hpp"

namespace warpmem::rules {
namespace {

// PTX has no types, but a kernel whose parameters are all numbers or pointers to them has no struct to move.
bool takes_only_numbers(std::string_view kernel) {
  constexpr std::string_view plain[] = {"float",  "double", "char",  "short",    "int",      "long",   "unsigned",
                                        "signed", "bool",   "const", "volatile", "restrict", "__half", "__nv_bfloat16"};
  const std::size_t start = kernel.rfind('(');
  if (start == std::string_view::npos) return false;
  for (std::size_t at = start; (at = kernel.find_first_not_of("(), *", at)) != std::string_view::npos;) {
    const std::string_view word = kernel.substr(at, kernel.find_first_of("), *", at) - at);
    if (std::ranges::count(plain, word) == 0) return false;
    at += word.size();
  }
  return true;
}

// One call replaces both sides of a move, so a struct at a random index decides for the other side too.
const char* call_for(const profile::access& access, const profile::launch& launch) {
  for (const profile::access& each : launch.accesses) {
    if (each.spacing.kind == model::spacing::form::irregular && each.neighbours.bytes == access.neighbours.bytes) {
      return is_write(each.kind) ? "scatter" : "gather";
    }
  }
  return access.spacing.kind == model::spacing::form::regular ? "transform"
         : is_write(access.kind)                              ? "scatter"
                                                              : "gather";
}

void describe_struct(diagnosis& said, const profile::access& access, const profile::launch& launch,
                     std::uint64_t size) {
  said.why = fmt::format(
      "Each thread {} its own {}-byte struct in {} pieces, and each piece asks for the sectors of the whole warp's "
      "structs.",
      is_write(access.kind) ? "writes" : "reads", size, access.neighbours.instructions);
  said.fix = fmt::format(
      "Use warpmem::{}, which moves whole structs in wide, coalesced words, or warpmem::warp_records inside a "
      "kernel.{}",
      call_for(access, launch),
      size == 8 || size == 16
          ? fmt::format(" Or declare the struct alignas({}) and copy it whole, which takes one instruction.", size)
          : " Or keep each member in an array of its own.");
}

void describe_run(diagnosis& said, const profile::access& access, std::uint64_t size) {
  const std::size_t rows = access.instructions.size() / access.neighbours.own_instructions;
  const bool is_in_order = access.spacing.kind == model::spacing::form::regular;
  said.why = fmt::format("Each thread {} {} adjacent elements one at a time{}, so the lanes of a request are {}.",
                         is_write(access.kind) ? "writes" : "reads", size / access.width,
                         rows > 1 ? fmt::format(" in each of the {} rows of its tile", rows) : "",
                         is_in_order ? fmt::format("{} bytes apart", size) : "far apart");
  said.fix = fmt::format(
      "{}{}",
      is_in_order ? "Interleave the threads' elements: let thread t of T take t, t + T and so on."
                  : "Let neighbouring lanes share each run of elements, one element a lane.",
      size % 16 == 0 && access.width < 16 ? " Or move 16 aligned bytes at once, as a float4 or a uint4." : "");
}

std::optional<diagnosis> check_struct_access(const profile::access& access, const profile::launch& launch) {
  const profile::record& record = access.neighbours;
  if (!is_uncoalesced(access) || record.instructions < 2 || record.bytes <= access.width) return std::nullopt;
  const bool is_gathered = access.spacing.kind != model::spacing::form::regular;
  const std::uint64_t size = is_gathered ? record.bytes : std::abs(access.spacing.stride);
  // Where a third of each struct goes unused, the layout is the larger waste.
  if (3 * record.bytes <= 2 * size || has_swapped_axes(launch)) return std::nullopt;
  // For a small struct read at a random index, or a row of a table, the disorder is.
  if (is_gathered && (size < 12 || (size < 32 && !is_write(access.kind)) || is_table(access))) return std::nullopt;

  // Whole structs of under 4 bytes would still be narrow.
  diagnosis said{is_gathered ? remedy::move_whole
                 : size < 4  ? remedy::widen
                             : remedy::coalesce,
                 fmt::format("{} of {}; {}", amount(record.own_instructions, is_write(access.kind) ? "store" : "load"),
                             amount(access.width, "byte"), cost_against_ideal(access, record.own_instructions)),
                 {},
                 {},
                 std::to_string(size)};
  const bool has_no_struct = takes_only_numbers(launch.kernel) || launch.at.file.ends_with(".py");
  has_no_struct ? describe_run(said, access, size) : describe_struct(said, access, launch, size);
  return said;
}

}  // namespace

extern const rule struct_access = {
    "struct-access",
    "a thread moves its struct, or a run of elements, in several pieces",
    R"(A thread can move at most 16 bytes in one instruction, and only if their type is aligned to its
size. Any other struct moves in pieces. Each piece is a request whose lanes are one struct apart,
so the warp asks for the same sectors again and again. So does a thread's tile of a matrix.

The caches hide that for small structs: contiguous float3 runs at the speed of memory. Loads get
slow from about 64 bytes, and stores from about 28.)",
    check_struct_access,
    "Load or store all of a row's columns as one two-dimensional block, and take it apart with tl.split or "
    "tl.reshape. Or keep each column in a tensor of its own.",
    "Keep each column or field in an array of its own, or let neighbouring threads take neighbouring elements."};

}  // namespace warpmem::rules
