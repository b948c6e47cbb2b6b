// From launches to the findings that a user sees.
#pragma once

#include <memory>

#include "rules/rule.hpp"
#include "rules/sources.hpp"

namespace warpmem::rules {

// A warning's fix would make the kernel at least this much faster on a full GPU.
inline constexpr double warning_speedup = 1.5;

enum class severity : std::uint8_t { note, warning };

const char* name_of(severity level);

struct finding {
  const rule* broken = nullptr;
  diagnosis said;
  severity level = severity::note;
  profile::location at;
  std::vector<profile::location> also_at;  // the other lines that have the same cause

  // The worst case, in the launches that were checked.
  std::shared_ptr<const profile::launch> launch;
  std::size_t position = 0;  // of that launch among them
  const profile::access* access = nullptr;

  double speedup = 1;            // of that launch
  double full_gpu_speedup = 1;   // of a large one like it
  bool is_hidden = false;        // that gain comes only when the launch's other findings are mended too
  double saved_nanoseconds = 0;  // over all the launches
};

// Finds one finding for each cause, and one at most for each line of a kernel. It keeps only the launches that those
// point into.
class checker {
 public:
  explicit checker(source_files& sources) : sources_(sources) {}

  void add(const profile::launch& launch);
  // Warnings first, and then the costliest.
  [[nodiscard]] std::vector<finding> findings() const;

 private:
  // A kernel, a file, a line and a rule.
  using place = std::tuple<std::string, std::string, std::uint32_t, std::string_view>;

  source_files& sources_;
  std::map<place, finding> by_place_;
  std::map<std::string, double> work_;  // of each kernel, in nanoseconds of a full GPU
  std::size_t launches_ = 0;
};

}  // namespace warpmem::rules
