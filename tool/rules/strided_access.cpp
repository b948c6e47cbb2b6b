#include "rules/rule.hpp"

namespace warpmem::rules {
namespace {

// In a block that is 2 wide, half of the steps between lanes lead to another row, which is too many to be regular.
bool has_adjacent_pairs(const model::request& request) {
  bool are_adjacent = ~request.active == 0;
  for (unsigned lane = 0; lane < model::warp_size; lane += 2)
    are_adjacent &= request.addresses[lane + 1] - request.addresses[lane] == request.width;
  return are_adjacent;
}

// A warp covers several rows of the block, and each is shorter than a sector.
std::optional<diagnosis> check_thin_block(const profile::access& access, const profile::launch& launch) {
  const std::uint32_t run = launch.block[0] * access.width;
  if (launch.block[1] == 1 || run >= model::sector_bytes || access.traffic.ratio() < 1.5) return std::nullopt;
  return diagnosis{
      remedy::coalesce,
      fmt::format("{}s of {} in runs of {} bytes; {}", name_of(access.kind), amount(access.width, "byte"), run,
                  cost_against_ideal(access)),
      fmt::format("The block is {} wide, so a warp spans several rows, and uses {} bytes of a 32-byte sector in each.",
                  amount(launch.block[0], "thread"), run),
      "Make the block 32 threads wide in x, and that much shorter in y.", "block"};
}

const char* fix_for(const profile::access& access) {
  if (std::abs(access.spacing.stride) < model::line_bytes)
    return "Put the values that are used side by side: keep each member of the struct in an array of its own.";
  if (!is_write(access.kind) && uses_of_a_byte(access) >= 2)
    return "Several threads read each row. Load tiles of the matrix into shared memory with threadIdx.x along its "
           "rows, or store it transposed.";
  return "Let threadIdx.x run along the array's last index. For a transpose, use warpmem::transpose, or turn a tile "
         "in shared memory. For a member of a large struct, keep it in an array of its own.";
}

std::optional<diagnosis> check_strided_access(const profile::access& access, const profile::launch& launch) {
  if (!is_global_transfer(access)) return std::nullopt;
  if (launch.block[0] == 2 && has_adjacent_pairs(access.worst)) return check_thin_block(access, launch);
  if (access.spacing.kind != model::spacing::form::regular) return std::nullopt;
  const std::uint64_t stride = std::abs(access.spacing.stride);
  if (stride == access.width) return check_thin_block(access, launch);
  if (!is_uncoalesced(access)) return std::nullopt;
  const std::string what = fmt::format("{}s of {}, {} bytes apart; {}", name_of(access.kind),
                                       amount(access.width, "byte"), stride, cost_against_ideal(access));
  if (has_swapped_axes(launch)) {
    return diagnosis{remedy::coalesce, what,
                     "Neighbouring threads take different rows of each matrix, so a warp walks down a column, and uses "
                     "a part of each sector.",
                     "Swap x and y: take the column from threadIdx.x and blockIdx.x, and the row from y.", "axes"};
  }
  return diagnosis{is_table(access) ? remedy::stage_on_chip : remedy::coalesce, what,
                   fmt::format("Memory moves in 32-byte sectors, and the warp uses only {} of every {} bytes{}.",
                               access.neighbours.bytes, stride, access.walks ? " at a time" : ""),
                   fix_for(access), same_array(access)};
}

}  // namespace

extern const rule strided_access = {
    "strided-access",
    "lanes are evenly spaced, and the bytes between them go unused",
    R"(Global memory moves in sectors of 32 bytes. When lanes are a fixed distance apart and nothing uses
the bytes between them, most of each sector is moved for nothing. The usual causes are a walk down
a column, x and y swapped in an index, a block that is only a few threads wide, and one member read
from an array of structs.)",
    check_strided_access,
    "Let an axis of the block run along the tensor's stride of 1: load a two-dimensional tile, and turn it with "
    "tl.trans if need be. Or make the tensor contiguous in that axis first.",
    "Take the array's last index from threadIdx.x: write `column, row = cuda.grid(2)`. For one field of a record, "
    "keep it in an array of its own."};

}  // namespace warpmem::rules
