// bar, and shuffles, votes and the other operations of a whole warp. The machine carries them out.
#include <algorithm>

#include "executor/instructions/instructions.hpp"
#include "executor/machine/collectives.hpp"
#include "executor/machine/lanes.hpp"

namespace warpmem::executor {

void lower_barrier(builder& b) {
  const bool reduces = b.has("red");
  const int found = b.which({"arrive", "popc", "and", "or", "sync"});
  const auto kind = static_cast<barrier_kind>(found);
  if (found < 0 || reduces == (kind == barrier_kind::arrive || kind == barrier_kind::wait)) builder::refuse();
  std::size_t position = 0;
  const slot to = reduces ? b.out(position++, kind == barrier_kind::count ? u32 : pred) : always_true;
  const slot number = b.in(position++, u32);
  const slot count = b.operand_count() > position + (reduces ? 1 : 0) ? b.in(position++, u32) : b.constant(0, u32);
  b.emit(join_barrier, {to, number, count, reduces ? b.in(position, pred) : always_true}, found);
}

void lower_collective(builder& b) {
  if (!b.has("sync")) builder::refuse();
  const auto after = [&](collective first, std::initializer_list<std::string_view> names) {
    if (b.which(names) < 0) builder::refuse();
    return static_cast<collective>(static_cast<int>(first) + b.which(names));
  };
  collective_settings how{b.is("elect") ? collective::elect : collective::synchronize, u32};
  if (b.is("shfl")) how.what = after(collective::up, {"up", "down", "bfly", "idx"});
  if (b.is("vote")) how = {after(collective::all, {"all", "any", "uni", "ballot"}), pred};
  if (b.is("match")) how = {after(collective::match_any, {"any", "all"}), b.type()};
  if (b.is("redux")) how = {after(collective::add, {"add", "min", "max", "and", "or", "xor"}), b.type()};

  using namespace collective_argument;
  std::array<slot, count> arguments{b.temporary(u32), b.temporary(pred), b.constant(0, u32)};
  std::size_t position = 0;
  if (how.what != collective::synchronize) {
    const std::span<const ptx::operand> results = b.elements(position++);
    if (how.of == pred && how.what != collective::ballot) {
      arguments[predicate_result] = b.out(results[0], pred);
    } else {
      arguments[result] = b.out(results[0], u32);
      if (results.size() > 1) arguments[predicate_result] = b.out(results[1], pred);
    }
  }
  if (how.what < collective::elect) arguments[own_value] = b.in(position++, how.of);
  if (b.is("shfl")) {
    arguments[lane_operand] = b.in(position++, u32);
    arguments[segment_operand] = b.in(position++, u32);
  }
  arguments[members] = b.in(position, u32);
  std::ranges::copy(arguments, b.emit(collective_handler(how.what), {}, pack(how)).arg.begin());
}

void lower_activemask(builder& b) {
  const handler run = [](warp& w, const op& o, lane_mask lanes) {
    broadcast(w, o.arg[0], lanes, lanes);
    return &o + 1;
  };
  b.emit(run, {b.out(0, u32)});
}

}  // namespace warpmem::executor
