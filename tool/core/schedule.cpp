#include "core/schedule.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <list>
#include <thread>
#include <utility>

#include "core/checks.hpp"
#include "core/device.hpp"

namespace warpmem::core {

struct job {
  step what;
  std::vector<ticket> after;
  bool has_ended = false;
};

namespace {

// A caller waits this long for its host function, so that runs are repeatable unless one takes longer.
constexpr std::chrono::milliseconds host_function_head_start{10};

struct job_queue {
  std::list<ticket> unfinished;  // a job comes after all that it follows
  bool has_host_thread = false;
  std::condition_variable_any progress;
};

thread_local bool runs_host_function = false;

bool all_ended(const std::vector<ticket>& tickets) { return std::ranges::all_of(tickets, has_ended); }

void mark_ended(job& done) { done = {{}, {}, true}; }

// Runs the device's work that is ready. Returns the first host function that is, or null.
ticket run_ready_jobs() {
  job_queue& queue = global<job_queue>();
  ticket host_function;
  for (const ticket& each : queue.unfinished) {
    if (each->has_ended || !all_ended(each->after)) continue;
    if (!each->what.is_host_function) {
      each->what.run();
      mark_ended(*each);
    } else if (host_function == nullptr) {
      host_function = each;
    }
  }
  queue.unfinished.remove_if(has_ended);
  return host_function;
}

void run_host_functions(ticket next) {
  while (next != nullptr) {
    runs_host_function = true;
    next->what.run();
    runs_host_function = false;
    enter([&, ended = std::exchange(next, nullptr)] {
      mark_ended(*ended);
      next = run_ready_jobs();
      flush_printed();
      global<job_queue>().has_host_thread = next != nullptr;
      global<job_queue>().progress.notify_all();
      return cudaSuccess;
    });
  }
}

}  // namespace

ticket schedule(step what, std::vector<ticket> after) {
  const bool is_ready = all_ended(after);
  if (is_ready && !what.is_host_function) {
    what.run();
    return nullptr;
  }
  job_queue& queue = global<job_queue>();
  ticket made = queue.unfinished.emplace_back(std::make_shared<job>(job{std::move(what), std::move(after)}));
  if (is_ready && !std::exchange(queue.has_host_thread, true)) {
    flush_printed();
    std::thread(run_host_functions, made).detach();
  }
  return made;
}

void give_head_start(const ticket& host_function) {
  if (has_ended(host_function) || !all_ended(host_function->after)) return;
  global<job_queue>().progress.wait_for(device_lock(), host_function_head_start,
                                        [&] { return has_ended(host_function); });
}

bool has_ended(const ticket& awaited) { return awaited == nullptr || awaited->has_ended; }
bool is_idle() { return global<job_queue>().unfinished.empty(); }
bool is_in_host_function() { return runs_host_function; }

void wait_for(const std::vector<ticket>& awaited) {
  // An untimed wait would need a C++ library of 2022 or later, and an Anaconda environment may bring an older one.
  while (!all_ended(awaited)) global<job_queue>().progress.wait_for(device_lock(), std::chrono::hours(1));
  flush_printed();
}

void wait_for_all() {
  const std::list<ticket>& unfinished = global<job_queue>().unfinished;
  wait_for({unfinished.begin(), unfinished.end()});
  if (hazards::checker* active = checks()) active->host_waited_for_all();
}

}  // namespace warpmem::core
