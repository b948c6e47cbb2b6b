#include "executor/machine/jumps.hpp"

#include "executor/machine/lanes.hpp"
#include "executor/machine/launch.hpp"
#include "executor/machine/report.hpp"

namespace warpmem::executor {

const op* jump(warp& w, const op& o, lane_mask lanes) {
  return lanes == w.active ? &o + o.value : w.branch(o, &o + o.value, lanes);
}

const op* jump_by_table(warp& w, const op& o, lane_mask lanes) {
  const std::vector<std::uint32_t>& distances = w.current->code->jump_tables[o.value];
  for_each_distinct(w.values<std::uint32_t>(o.arg[0]), lanes, [&](std::uint32_t index, lane_mask same) {
    if (index >= distances.size()) raise_fault(w, o, *lanes_of{same}, "a branch index is out of range", {});
    w.send(&o + distances[index], same);
  });
  return &o + 1;
}

const op* jump_back(warp& w, const op& o, lane_mask) { return w.loop_back(&o + o.value); }

const op* return_to_caller(warp& w, const op& o, lane_mask lanes) { return w.leave_function(o, lanes); }

const op* stop_as_unsupported(warp& w, const op& o, lane_mask lanes) {
  raise_unsupported(w, o, *lanes_of{lanes},
                    "unsupported instruction " + w.runner.launch.code.sites[o.site].instruction->mnemonic());
}

}  // namespace warpmem::executor
