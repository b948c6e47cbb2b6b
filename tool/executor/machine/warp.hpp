// One warp: its lanes' places in the code, their call frames, and the order in which they run.
//
// Lanes at the same operation of the same frame form a path. The path that is furthest behind runs until it catches up
// with another, and then the two merge. control_flow.hpp lays the code out so that this is where a GPU reconverges.
#pragma once

#include <memory>

#include "executor/machine/code.hpp"

namespace warpmem::executor {

class block;
struct worker;

inline constexpr lane_mask all_lanes = ~lane_mask{0};

struct frame {
  const routine* code = nullptr;
  frame* caller = nullptr;
  const op* call = nullptr;
  lane_mask live = 0;  // the lanes that have not returned
  std::uint32_t depth = 0;
  std::uint32_t stack_offset = 0;
  std::vector<cache_line> registers;
  std::vector<std::byte> lane_memory;
  std::array<std::uint32_t, warp_size> alloca_bytes{};

  std::byte* memory_of(unsigned lane) { return lane_memory.data() + std::size_t{lane} * code->lane_bytes(); }
};

enum class path_state : std::uint8_t {
  ready,
  stalled,        // spinning on a value that has not changed; ready again on the warp's next turn
  at_collective,  // at a shuffle, a vote or the like, which some of its members have not reached
  at_barrier,
  at_whole_warp,  // at a matrix instruction, which needs all 32 lanes
  at_warpgroup,   // at a wgmma, which needs all four warps
};

struct path {
  const op* pc = nullptr;
  frame* owner = nullptr;
  lane_mask lanes = 0;
  path_state state = path_state::ready;
};

// What lanes leave for each other when they reach a collective operation apart.
struct rendezvous {
  std::array<std::uint64_t, warp_size> value;
  std::array<lane_mask, warp_size> members;
};

class warp {
 public:
  warp(block& parent, worker& runner, unsigned index) : parent(parent), runner(runner), index(index) {}

  void start(lane_mask lanes);
  // Runs until every lane has exited or waits, or the turn is over.
  void take_turn();

  template <class T>
  [[nodiscard]] T* values(slot where) const {
    return registers.values<T>(where);
  }
  [[nodiscard]] lane_mask& predicate(slot where) const { return *values<lane_mask>(where); }

  // A lane's place in its block.
  [[nodiscard]] unsigned thread_of(unsigned lane) const { return index * warp_size + lane; }

  // For the handlers of control flow. Each returns the operation with which the remaining active lanes go on.
  const op* branch(const op& from, const op* target, lane_mask lanes);
  const op* loop_back(const op* header) {
    if (--steps_left_ <= 0) limit_ = nullptr;
    return header;
  }
  void send(const op* target, lane_mask lanes);
  const op* call(const op& from, const routine& callee, lane_mask lanes);
  const op* leave_function(const op& from, lane_mask lanes);
  const op* exit(const op& from, lane_mask lanes);
  const op* wait(const op& at, path_state reason, lane_mask lanes);

  // Reports a read that a spin loop could be made of. The path stalls if it saw the same there last time.
  void note_poll(const op& at, std::uint64_t digest);
  void stall();
  // Ends the running path's run after this operation, and changes nothing else.
  void pause() { limit_ = nullptr; }

  // The sites of the calls that led to the current frame, outermost first. Valid until the worker's next event.
  [[nodiscard]] const std::uint32_t* call_sites() const;
  [[nodiscard]] warp_event event(const op& at, lane_mask lanes);

  // Makes a waiting path's registers the ones that values() reaches.
  void enter(frame* owner);
  // Lets some lanes of paths[position] go on with the next operation.
  void resume(std::size_t position, lane_mask lanes);

  block& parent;
  worker& runner;
  const unsigned index;
  lane_mask alive = 0;
  lane_mask active = 0;
  frame* current = nullptr;
  std::vector<path> paths;  // all but the running one
  rendezvous meeting{};
  int barrier = -1;  // the one at which the whole warp has arrived
  lane_mask carry = 0;
  warp_registers registers;

 private:
  void add_path(const path& added);
  bool select_path();
  template <bool Watched>
  void run_path();
  void announce(const op& next);
  bool meet_waiting_lanes();
  void release(frame* owner, lane_mask lanes);

  const op* pc_ = nullptr;
  const op* limit_ = nullptr;  // the running path stops here; null stops it at once
  bool is_stalling_ = false;
  bool has_polled_ = false;
  int steps_left_ = 0;
  unsigned stalled_turns_ = 0, turns_given_up_ = 0;
  std::array<std::uint64_t, 16> last_polls_{};
};

}  // namespace warpmem::executor
