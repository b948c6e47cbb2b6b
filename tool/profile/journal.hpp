// How launches get from the explained program to the command. Each is appended to a file as it ends, so a crash loses
// none. The format is private: both sides are built from this source.
#pragma once

#include "profile/recorder.hpp"

namespace warpmem::profile {

// The name and value of the environment variable that makes a program record into `journal`.
std::pair<std::string, std::string> journal_variable(const settings& chosen, const std::filesystem::path& journal);

// Null unless that variable is set.
std::unique_ptr<executor::observer> recorder_from_environment();

// Leaves out an entry that a crash cut short.
std::vector<launch> read_journal(const std::filesystem::path& journal);

}  // namespace warpmem::profile
