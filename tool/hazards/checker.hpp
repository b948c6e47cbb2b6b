// The checks of `warpmem check`, as the runtime sees them. It calls one function at a time.
#pragma once

#include <functional>
#include <optional>

#include "executor/observer.hpp"
#include "hazards/memory_range.hpp"
#include "hazards/stream_order.hpp"
#include "support/hazard.hpp"

namespace warpmem::hazards {

struct settings {
  bool is_strict = false;
  std::int64_t max_bytes = INT64_MAX;
};

struct runtime_link {
  std::function<std::optional<memory_range>(std::uint64_t address)> find_memory;
  // Called once for each pair of places, by any worker but never by two at once.
  std::function<void(const support::hazard&)> report;
};

// What the host's access to a protected page was.
enum class host_touch : std::uint8_t {
  not_guarded,  // the fault is the program's own
  let_through,  // the page is open now
  is_open,      // the page should not have faulted; another thread may have had it opened since
  beside,       // it touched other bytes than the pending work; the page is open until close_page()
};

using stack_reader = std::function<std::vector<void*>()>;

struct context;
class transfer_checks;

// Any member may throw support::failure, past a limit.
class checker {
 public:
  checker(const settings& chosen, runtime_link link);
  ~checker();
  checker(const checker&) = delete;
  checker& operator=(const checker&) = delete;

  executor::observer& observer() { return *observer_; }

  // The point of a new piece of work that follows `before`.
  stream_point add_work(const stream_point& before);
  // That work is about to run. It may be a launch, or one of the next four.
  void begin_work(const stream_point& point, work_origin origin);
  // An empty `from` is a fill. `run` moves the bytes.
  void transfer(const memory_box& to, const std::optional<memory_box>& from, const std::function<void()>& run);
  void allocate_in_stream(std::uint64_t address);
  // `call` is the runtime's name for it.
  void free_in_stream(std::uint64_t address, const char* call);

  void release(std::uint64_t address);
  void host_waited(const stream_point& point);
  void host_waited_for_all();

  // Memory that the host can reach is protected while work that touched it is pending.
  [[nodiscard]] bool guards_pages() const;
  host_touch touch_from_host(std::uint64_t address, bool writes, const stack_reader& stack);
  void close_page(std::uint64_t address);

 private:
  std::unique_ptr<context> context_;
  std::unique_ptr<transfer_checks> transfers_;
  std::unique_ptr<executor::observer> observer_;
};

}  // namespace warpmem::hazards
