#include "profile/result.hpp"

#include <algorithm>

#include "model/traffic.hpp"

namespace warpmem::profile {

const char* name_of(memory_space space) {
  constexpr std::array names = {"global", "shared", "local", "constant"};
  return names.at(static_cast<std::size_t>(space));
}

const char* name_of(operation kind) {
  constexpr std::array names = {"load",        "store",     "atomic",     "texture",    "async load",
                                "async store", "bulk load", "bulk store", "spill load", "spill store"};
  return names.at(static_cast<std::size_t>(kind));
}

const char* unit_of(memory_space space) {
  constexpr std::array names = {"sectors", "wavefronts", "sectors", "addresses"};
  return names.at(static_cast<std::size_t>(space));
}

model::demand demand_of(const launch& whole) {
  model::demand sum = whole.timing.rest;
  for (const access& each : whole.accesses) sum.add(each.asked);
  return sum;
}

model::demand actual_demand(model::demand charged, const launch& whole) {
  // What is left for later shrinks with the stores that a fix saves.
  const model::demand& deferred = whole.timing.deferred;
  const double before = demand_of(whole).dram_write_bytes;
  charged.add(deferred,
              deferred.dram_write_bytes < 0 && before > 0 ? std::min(charged.dram_write_bytes / before, 1.0) : 1);
  for (const auto member : model::demand::members()) charged.*member = std::max(charged.*member, 0.0);
  return charged;
}

unsigned lanes_in_a_pass(const access& shared) { return model::lanes_in_a_pass(shared.worst, !is_write(shared.kind)); }

bool is_write(operation kind) {
  using enum operation;
  return kind == store || kind == atomic || kind == async_store || kind == bulk_store || kind == spill_store;
}

}  // namespace warpmem::profile
