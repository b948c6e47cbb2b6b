#include "hazards/budget.hpp"

#include <fmt/format.h>

#include "support/failure.hpp"

namespace warpmem::hazards {

void budget::refuse() {
  throw support::failure(fmt::format(
      "the checks need more than their limit of {} MiB. Use a smaller input, or raise --max-memory", limit_ >> 20));
}

}  // namespace warpmem::hazards
