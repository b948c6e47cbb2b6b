// How launches get from the explained program to the command. Each is appended to a file as it ends, so a crash loses
// none, and the command reads them one at a time, so their number costs it no memory.
#pragma once

#include <filesystem>
#include <fstream>
#include <functional>
#include <optional>

#include "profile/result.hpp"

namespace warpmem::profile {

struct settings {
  std::vector<std::string> only;    // record the kernels whose name contains any of these; all if there are none
  std::uint64_t launches = 0;       // record so many launches of each kernel; 0 for all
  std::uint64_t sample_blocks = 0;  // run so many blocks of a recorded launch; 0 for all
  std::uint64_t stop_after = 0;     // end the program when a process has recorded so many launches; 0 for never
  std::string card{model::default_card};
  bool names_card = false;   // the user has chosen it
  bool is_cold = false;      // empty the caches before each launch
  bool keeps_going = false;  // after a read out of bounds
};

// The command's end. It can still be read when its folder is gone.
class journal {
 public:
  // Asks the processes that are given this folder to record. Throws failure.
  journal(const std::filesystem::path& folder, const settings& chosen);

  // Calls `visit` with each launch and its position, from 0. Stops at an entry that a crash cut short, and at those
  // that were added after the first reading.
  void read(const std::function<void(const launch&, std::size_t)>& visit);

 private:
  std::ifstream file_;
  std::size_t count_ = SIZE_MAX;
};

// Nothing if the folder has no journal.
std::optional<settings> recording_settings(const std::filesystem::path& folder);

// Throws failure.
void append_to_journal(const std::filesystem::path& folder, const launch& ended);

}  // namespace warpmem::profile
