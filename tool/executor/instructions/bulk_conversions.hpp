// What a tensor copy or a bulk reduction does to the bytes that it moves, beyond copying them.
#pragma once

#include "executor/lowering/builder.hpp"
#include "executor/machine/tensor_map.hpp"

namespace warpmem::executor {

enum class bulk_reduction : std::uint8_t { add, inc, dec, min, max, bit_and, bit_or, bit_xor, none };

// `none` for a copy. A kernel that reduces depends on the order of its blocks, which this notes.
bulk_reduction reduction_of(builder& b);
[[nodiscard]] bool can_reduce(bulk_reduction what, data_type of);

// These two complete a copy's `convert` and `how`, if it needs any.
void convert_on_load(async_copies::copy& made, const tensor_map& map);
void reduce_on_store(async_copies::copy& made, bulk_reduction what, data_type of, bool flushes);

}  // namespace warpmem::executor
