// Addresses never run out, and are reused as late as they can be.
#include <gmock/gmock.h>

#include <set>
#include <utility>

#include "executor/machine/memory.hpp"

namespace warpmem::executor {
namespace {

constexpr std::uint64_t large = 256 << 20;

TEST(addresses, are_reused_only_when_all_have_been_used_and_then_the_longest_freed) {
  global_memory memory;
  const std::uint64_t kept = memory.allocate(large, memory_kind::device)->address;
  const std::uint64_t freed_late = memory.allocate(large, memory_kind::device)->address;
  std::map<std::uint64_t, int> last_turn;
  int first_reuse = 0;
  for (int turn = 0; turn < 50000; ++turn) {
    if (turn == 39000) memory.release(freed_late);
    const allocation* made = memory.allocate(large, memory_kind::device);
    ASSERT_NE(made, nullptr) << turn;
    ASSERT_TRUE(made->address != kept && made->address != freed_late) << turn;
    const auto [earlier, is_new] = last_turn.emplace(made->address, turn);
    if (!is_new && first_reuse == 0) first_reuse = turn;
    ASSERT_EQ(earlier->second, is_new ? turn : turn - first_reuse);
    memory.release(made->address);
  }
  EXPECT_THAT(first_reuse, testing::AllOf(testing::Gt(39000), testing::Lt(40000)));
  EXPECT_NE(memory.find(kept), nullptr);
}

// Each of these runs out of its addresses before it has made as many frees as are remembered.
TEST(addresses, that_are_remembered_give_way_to_new_allocations) {
  for (const auto& [kind, size, turns] :
       {std::tuple{memory_kind::constant, large, 100}, {memory_kind::managed, large * 4, 5000}}) {
    global_memory memory;
    std::set<std::uint64_t> addresses;
    std::uint64_t previous = 0;
    for (int turn = 0; turn < turns; ++turn) {
      const allocation* made = memory.allocate(size, kind);
      ASSERT_NE(made, nullptr) << turn;
      ASSERT_NE(made->address, std::exchange(previous, made->address));
      addresses.insert(made->address);
      memory.release(made->address);
    }
    EXPECT_LT(addresses.size(), turns / 2);
  }
}

}  // namespace
}  // namespace warpmem::executor
