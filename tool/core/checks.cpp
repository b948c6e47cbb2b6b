#include "core/checks.hpp"

#include <execinfo.h>

#include "core/command.hpp"
#include "core/device.hpp"
#include "core/host_faults.hpp"

namespace warpmem::core {
namespace {

using executor::memory_kind;

std::optional<hazards::memory_range> find_memory(std::uint64_t address) {
  const executor::allocation* found = state().device.memory().find(address);
  if (found == nullptr) return std::nullopt;
  const memory_kind kind = found->kind;
  return hazards::memory_range{.address = found->address,
                               .size = found->size,
                               .host = found->host,
                               .description = describe(*found),
                               .starts_unwritten = kind == memory_kind::device || kind == memory_kind::heap,
                               .is_host_visible = found->is_host_visible(),
                               .is_pinned = kind == memory_kind::pinned || kind == memory_kind::registered,
                               .owns_pages = kind != memory_kind::registered};
}

hazards::checker* make_checker() {
  if (command().check_bytes == 0) return nullptr;
  auto* made = new hazards::checker({command().is_strict, static_cast<std::int64_t>(command().check_bytes)},
                                    {find_memory, [](const support::hazard& found) { tell_command(found); }});
  state().device.memory().on_release = [made](const executor::allocation& freed) { made->release(freed.address); };
  return made;
}

}  // namespace

hazards::checker* checks() {
  static hazards::checker* const instance = make_checker();
  return instance;
}

void note_wait(const hazards::stream_point& point) {
  if (hazards::checker* active = checks()) active->host_waited(point);
}

std::vector<void*> host_stack() {
  constexpr int max_frames = 64;
  std::vector<void*> frames(max_frames);
  frames.resize(backtrace(frames.data(), max_frames));
  return frames;
}

hazards::stream_point check_in_order(step& what, const hazards::stream_point& before, hazards::work_origin origin) {
  const hazards::stream_point point = checks()->add_work(before);
  if (what.is_host_function) {
    // It may tell the other host threads, in ways that the checks cannot see.
    what.run = [run = std::move(what.run), point] {
      enter([&] { return note_wait(point), cudaSuccess; });
      run();
    };
  } else if (what.records == nullptr && what.awaits == nullptr) {
    origin.stack = host_stack();
    what.run = [run = std::move(what.run), point, origin = std::move(origin)] {
      checks()->begin_work(point, origin);
      run();
      if (checks()->guards_pages()) catch_host_faults();
    };
  }
  return point;
}

void check_unwaited_free(const void* pointer) {
  hazards::checker* active = checks();
  if (active == nullptr) return;
  active->begin_work(active->add_work({}), {.stream = "", .is_host = true, .stack = host_stack()});
  active->free_in_stream(reinterpret_cast<std::uint64_t>(pointer), "cudaFree");
}

}  // namespace warpmem::core
