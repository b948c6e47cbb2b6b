#include "core/host_faults.hpp"

#include <ucontext.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <utility>

#include "core/checks.hpp"
#include "core/device.hpp"

namespace warpmem::core {
namespace {

using signal_handler = void (*)(int, siginfo_t*, void*);

// Only on x86-64 does a fault say whether it is a write, and can one instruction be run with its page open.
#if defined(__x86_64__)
constexpr greg_t trap_flag = 0x100, write_flag = 2;
bool is_write(const ucontext_t& at) { return (at.uc_mcontext.gregs[REG_ERR] & write_flag) != 0; }
std::uintptr_t instruction_of(const ucontext_t& at) { return at.uc_mcontext.gregs[REG_RIP]; }
bool set_single_step(ucontext_t& at, bool is_on) {
  greg_t& flags = at.uc_mcontext.gregs[REG_EFL];
  flags = is_on ? flags | trap_flag : flags & ~trap_flag;
  return true;
}
#else
bool is_write(const ucontext_t&) { return false; }
std::uintptr_t instruction_of(const ucontext_t& at) { return at.uc_mcontext.pc; }
bool set_single_step(ucontext_t&, bool) { return false; }
#endif

struct sigaction earlier_on_fault, earlier_on_trap;

// The pages that are open for the instruction that this thread is stepping over.
constexpr unsigned max_open_pages = 4;
thread_local std::array<std::uint64_t, max_open_pages> open_pages;
thread_local unsigned open_page_count = 0;
// A page that stays closed although the checks let the access through is one that the program protected itself.
constexpr unsigned max_repeats = 1000;
thread_local std::uint64_t last_let_through = 0;
thread_local unsigned repeats = 0;

void pass_to(const struct sigaction& earlier, int signal, siginfo_t* info, void* context) {
  if ((earlier.sa_flags & SA_SIGINFO) != 0) return earlier.sa_sigaction(signal, info, context);
  if (earlier.sa_handler != SIG_DFL && earlier.sa_handler != SIG_IGN) return earlier.sa_handler(signal);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

// From the faulting instruction on, which is given as if it were a return address.
std::vector<void*> stack_from(std::uintptr_t instruction) {
  std::vector<void*> stack = host_stack();
  const auto own = std::ranges::find(stack, reinterpret_cast<void*>(instruction));
  stack.erase(stack.begin(), own == stack.end() ? own : own + 1);
  stack.insert(stack.begin(), reinterpret_cast<void*>(instruction + 1));
  return stack;
}

void on_fault(int signal, siginfo_t* info, void* context) {
  auto& at = *static_cast<ucontext_t*>(context);
  const auto address = reinterpret_cast<std::uint64_t>(info->si_addr);
  const int saved_error = errno;
  auto touch = hazards::host_touch::not_guarded;
  if (info->si_code == SEGV_ACCERR) {
    const auto ask = [&] {
      touch = checks()->touch_from_host(address, is_write(at), [&] { return stack_from(instruction_of(at)); });
    };
    // A thread that is shut out of the device is the only one that still uses it.
    if (enter([&] { return ask(), cudaSuccess; }) != cudaSuccess) ask();
  }
  errno = saved_error;
  if (touch == hazards::host_touch::is_open)
    repeats = std::exchange(last_let_through, address) == address ? repeats + 1 : 0;
  if (touch == hazards::host_touch::not_guarded || repeats > max_repeats)
    return pass_to(earlier_on_fault, signal, info, context);
  if (touch == hazards::host_touch::beside && open_page_count < max_open_pages && set_single_step(at, true)) {
    open_pages[open_page_count++] = address;
  }
}

void on_trap(int signal, siginfo_t* info, void* context) {
  if (open_page_count == 0) return pass_to(earlier_on_trap, signal, info, context);
  const int saved_error = errno;
  set_single_step(*static_cast<ucontext_t*>(context), false);
  enter([] {
    for (unsigned i = 0; i < open_page_count; ++i) checks()->close_page(open_pages[i]);
    return cudaSuccess;
  });
  open_page_count = 0;
  errno = saved_error;
}

void install(int signal, signal_handler handler, struct sigaction& earlier) {
  struct sigaction own{}, replaced{};
  own.sa_sigaction = handler;
  own.sa_flags = SA_SIGINFO | SA_RESTART;
  if (sigaction(signal, &own, &replaced) == 0 && replaced.sa_sigaction != handler) earlier = replaced;
}

}  // namespace

void catch_host_faults() {
  install(SIGSEGV, on_fault, earlier_on_fault);
  install(SIGTRAP, on_trap, earlier_on_trap);
}

}  // namespace warpmem::core
