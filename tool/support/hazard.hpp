// One finding of `warpmem check`, as a process hands it to the command.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace warpmem::support {

enum class hazard_kind : std::uint8_t {
  race,
  stream_order,
  proxy_fence,
  non_coherent,
  uninitialised,
  divergent_barrier
};

struct hazard_name {
  const char* name;  // in reports, comments and suppressions
  const char* title;
};
inline constexpr std::array<hazard_name, 6> hazard_names = {{
    {"race", "data race"},
    {"stream-order", "work out of stream order"},
    {"proxy-fence", "missing proxy fence"},
    {"non-coherent", "non-coherent load of what the launch writes"},
    {"uninitialised", "use of memory that nothing wrote"},
    {"divergent-barrier", "threads of a block wait at different barriers"},
}};
inline const hazard_name& name_of(hazard_kind kind) { return hazard_names.at(static_cast<std::size_t>(kind)); }

struct source_position {
  std::string file;
  std::uint32_t line = 0;  // 0 if unknown
  auto operator<=>(const source_position&) const = default;
  void serialize(auto& archive) { archive(file, line); }
};

// An instruction of the host's code. The command finds its line.
struct host_frame {
  std::string object;
  std::uint64_t address = 0;
  auto operator<=>(const host_frame&) const = default;
  void serialize(auto& archive) { archive(object, address); }
};

struct hazard_place {
  std::string action;  // "write of 4 bytes"
  source_position at{};
  std::vector<source_position> callers{};
  source_position inside{};  // the library's line, if `at` only calls it
  std::string kernel{};      // empty for the host and for a copy
  std::string instruction{};
  std::uint32_t ptx_line = 0;
  std::optional<std::array<std::uint32_t, 3>> thread{}, block{};
  std::string stream{};  // where streams matter
  // The host's stack: of the access, which then has no other line, or of the kernel's launch.
  std::vector<host_frame> frames{};
  source_position launched_at{};
  void serialize(auto& archive) {
    archive(action, at, callers, inside, kernel, instruction, ptx_line, thread, block, stream, frames);
  }
};

struct hazard {
  hazard_kind kind = hazard_kind::race;
  std::vector<hazard_place> places;
  std::string memory{};  // empty for a barrier
  std::string why{}, fix{};
  void serialize(auto& archive) { archive(kind, places, memory, why, fix); }
};

}  // namespace warpmem::support
