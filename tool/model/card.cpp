#include "model/card.hpp"

#include <algorithm>

namespace warpmem::model {

std::span<const card> cards() {
  static constexpr card all[] = {
#include "cards.inc"
  };
  return all;
}

const card* find_card(std::string_view name) {
  const auto found = std::ranges::find(cards(), name, &card::name);
  return found != cards().end() ? &*found : nullptr;
}

}  // namespace warpmem::model
