// Barriers in shared memory, which count arrivals and the bytes of asynchronous copies.
#pragma once

#include "executor/machine/access.hpp"

namespace warpmem::executor {

enum class mbarrier_action : std::uint8_t { init, inval, expect_tx, complete_tx, arrive, arrive_drop, copies_arrive };

// arg: the token, an arrival count and a transaction count. mode[0]: the action.
const op* update_mbarrier(warp& w, const op& o, lane_mask lanes);

// arg: the result, and a token or a parity, whose lowest bit is the phase either way. mode[0]: whether it is a token.
const op* test_mbarrier(warp& w, const op& o, lane_mask lanes);

// Faults unless an initialised mbarrier is there.
std::byte* locate_mbarrier(warp& w, const op& o, unsigned lane, std::uint64_t shared_address);

std::uint32_t pending_count(std::uint64_t token);

}  // namespace warpmem::executor
