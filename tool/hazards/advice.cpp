#include "hazards/advice.hpp"

#include <fmt/format.h>

namespace warpmem::hazards {
namespace {

using support::hazard, support::hazard_place, support::source_position;

void say(hazard& found, std::string why, std::string fix) {
  found.why = std::move(why);
  found.fix = std::move(fix);
}

std::string line_of(const hazard_place& place) {
  return place.at.line != 0 ? fmt::format("line {}", place.at.line) : fmt::format("PTX line {}", place.ptx_line);
}

const char* scope_of(const conflict& pair) { return pair.old.block == pair.fresh.block ? "block" : "device"; }
const char* fence_for(const conflict& pair) {
  return pair.old.block == pair.fresh.block ? "__threadfence_block()" : "__threadfence()";
}

// Where a barrier would part the two accesses: "between lines 9 and 11".
std::string between(const hazard& found, const kernel_facts& kernel) {
  const auto outermost_first = [](const hazard_place& place) {
    std::vector<source_position> chain(place.callers.rbegin(), place.callers.rend());
    chain.push_back(place.at);
    return chain;
  };
  const std::vector<source_position> one = outermost_first(found.places[0]), other = outermost_first(found.places[1]);
  const auto [a, b] = std::ranges::mismatch(one, other);
  if (found.places[0].at.line == 0) return "between the two";
  if (a == one.end() || b == other.end()) return "between the two accesses on " + line_of(found.places[0]);
  if (a->file != b->file) return fmt::format("between {}:{} and {}:{}", a->file, a->line, b->file, b->line);
  const auto [upper, lower] = std::minmax(*a, *b);
  // With a barrier there already, it is a loop that brings them together.
  return kernel.has_barrier_between(upper, lower.line)
             ? fmt::format("after line {}, before line {} runs again", lower.line, upper.line)
             : fmt::format("between lines {} and {}", upper.line, lower.line);
}

void advise_on_race(hazard& found, const conflict& pair, const place_table& places, const kernel_facts& kernel) {
  const access_traits first = places.traits(pair.old.place), second = places.traits(pair.fresh.place);
  const bool is_one_block = pair.old.block == pair.fresh.block;
  const char* fence = fence_for(pair);
  const std::string flag = pair.flag ? line_of(places.at(*pair.flag).shown) : "";
  const std::string earlier = line_of(found.places[0]), later = line_of(found.places[1]);
  const char* or_atomic = first.is_atomic != second.is_atomic ? ", or make both accesses atomic" : "";
  if (pair.is_released) {
    return say(found,
               fmt::format("the second thread read a flag that was set after the first access, but no fence "
                           "of {} scope acquires it",
                           scope_of(pair)),
               fmt::format("add {} after reading the flag, before {}", fence, later));
  }
  if (first.is_product) {
    return say(found, "the second thread has not waited for the wgmma, or for a warp that has",
               fmt::format("put a barrier or an mbarrier between wgmma.wait_group and {}", later));
  }
  if (pair.old.shape == record::copy && is_one_block) {
    return say(found, "the second thread has not waited for the copy's mbarrier, or for a thread that has",
               "wait for the mbarrier before " + later);
  }
  if (pair.flag && (!is_one_block || kernel.has_fences)) {
    return say(
        found,
        fmt::format("the second block reads a flag on {}, but no fence of {} scope releases the first access to it",
                    flag, scope_of(pair)),
        fmt::format("add {} after {} and before the flag is set{}", fence, earlier, or_atomic));
  }

  if (pair.old.place == pair.fresh.place) {
    return say(found, "two threads write the same bytes, and nothing orders them",
               "give each thread its own element, let only one of them write, or use an atomic");
  }
  if (!is_one_block) {
    return say(found, "blocks run in any order, and __syncthreads() orders only the threads of one",
               "make both accesses atomic, or part them with a grid sync or a second launch");
  }
  if (pair.old.warp == pair.fresh.warp) {
    return say(found, "the lanes of a warp need not run in step, and no barrier or warp operation lies between the two",
               fmt::format("add __syncwarp() {}{}", between(found, kernel), or_atomic));
  }
  say(found, "the threads are in different warps, and no barrier lies between the two",
      fmt::format("add __syncthreads() {}{}", between(found, kernel), or_atomic));
}

std::string name_of(const work& which) {
  return fmt::format("{} in {}", which.kernel != nullptr ? "a kernel" : which.name, which.origin->stream);
}

}  // namespace

void advise_on_kernel(hazard& found, const conflict& pair, const place_table& places, const kernel_facts& kernel) {
  const access_traits first = places.traits(pair.old.place);
  switch (pair.why) {
    case conflict::scope:
      return say(found,
                 fmt::format("the threads are in different blocks, and the access on {} has block scope",
                             line_of(found.places[first.is_block_scoped ? 0 : 1])),
                 "give it device scope, as atomicAdd has and atomicAdd_block has not");
    case conflict::proxy: {
      const bool is_product = places.traits(pair.fresh.place).is_product;
      return say(
          found,
          fmt::format("{} goes through the async proxy, which barriers and ordinary fences do not order",
                      is_product ? "a wgmma" : "a bulk copy"),
          fmt::format("add fence.proxy.async{} after {}, before the barrier that leads to the {}",
                      pair.is_shared ? ".shared::cta" : "", line_of(found.places[0]), is_product ? "wgmma" : "copy"));
    }
    case conflict::non_coherent:
      return say(found, "a non-coherent load may get a stale value from its cache, whatever orders it after a write",
                 fmt::format("use an ordinary load on {}: no __ldg, no texture, and no const __restrict__ pointer",
                             line_of(found.places[first.is_non_coherent ? 0 : 1])));
    case conflict::lock:
      return say(
          found,
          fmt::format(
              "the first thread takes a lock with no fence of {} scope, so the two race if it gets the lock second",
              scope_of(pair)),
          fmt::format("add {} after taking the lock, before {}", fence_for(pair), line_of(found.places[0])));
    case conflict::unlock: {
      const std::string unlock = pair.flag ? line_of(places.at(*pair.flag).shown) : "";
      return say(found,
                 fmt::format("the second thread lets go of a lock on {} with no fence of {} scope, so the two "
                             "race if it gets the lock first",
                             unlock, scope_of(pair)),
                 fmt::format("add {} before {}", fence_for(pair), unlock));
    }
    default:
      advise_on_race(found, pair, places, kernel);
  }
}

void advise_on_streams(hazard& found, const work& first, const work& second) {
  if (first.origin->is_in_graph && second.origin->is_in_graph && first.origin->stream == second.origin->stream) {
    return say(found, "they are on parallel branches of a graph",
               "make the second node depend on the first, or join the captured streams with an event");
  }
  if (second.origin->is_host) {
    return say(found,
               fmt::format("{} does not wait for memory from a pool, and {} is pending", second.name, name_of(first)),
               fmt::format("use cudaFreeAsync, or first call cudaStreamSynchronize on {}", first.origin->stream));
  }
  say(found, fmt::format("{} does not wait for {}", second.origin->stream, name_of(first)),
      fmt::format("call cudaEventRecord on {} after the first, and cudaStreamWaitEvent on {} before the second",
                  first.origin->stream, second.origin->stream));
}

void advise_on_host(hazard& found, const work& pending) {
  say(found, "the host has not waited for " + name_of(pending),
      fmt::format("call cudaStreamSynchronize on {}, or cudaDeviceSynchronize, before the host's access",
                  pending.origin->stream));
}

void advise_on_unwritten(hazard& found, ptx::state_space space) {
  const std::string before = ptx::is_library_path(found.places[0].at.file) ? "the launch" : line_of(found.places[0]);
  if (space == ptx::state_space::shared) {
    say(found, "shared memory starts with whatever an earlier block left there",
        fmt::format("write it before {}, with __syncthreads() between if another thread does", before));
  } else if (space == ptx::state_space::local) {
    say(found, "a local variable starts with any value", "give it a value before " + before);
  } else {
    say(found, "new device memory may hold anything, though it often reads as zero",
        fmt::format("fill it before {}, with cudaMemset, a copy or a kernel", before));
  }
}

void advise_on_accumulator(hazard& found) {
  say(found, "a wgmma writes its accumulators at any time until its group has been waited for",
      "add wgmma.commit_group and wgmma.wait_group before " + line_of(found.places[1]));
}

void advise_on_barriers(hazard& found) {
  say(found, "all the threads of a block must reach the same __syncthreads(), or the behaviour is undefined",
      "move the barrier out of the branches");
}

}  // namespace warpmem::hazards
