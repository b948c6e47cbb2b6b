#include "profile/result.hpp"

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

unsigned lanes_in_a_pass(const access& shared) { return model::lanes_in_a_pass(shared.worst, !is_write(shared.kind)); }

bool is_write(operation kind) {
  using enum operation;
  return kind == store || kind == atomic || kind == async_store || kind == bulk_store || kind == spill_store;
}

}  // namespace warpmem::profile
