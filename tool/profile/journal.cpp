#include "profile/journal.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <fstream>
#include <iomanip>
#include <sstream>

#include "support/protocol.hpp"

namespace warpmem::profile {
namespace {

constexpr const char* variable = "WARPMEM_INTERNAL_EXPLAIN";

// The members of each type that holds a string or a vector. A structured binding stops the build if one is missed.
auto members(location& value) {
  auto& [a, b, c] = value;
  return std::tie(a, b, c);
}
auto members(instruction& value) {
  auto& [a, b, c, d, e, f] = value;
  return std::tie(a, b, c, d, e, f);
}
auto members(access& value) {
  auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n] = value;
  return std::tie(a, b, c, d, e, f, g, h, i, j, k, l, m, n);
}
auto members(launch& value) {
  auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n] = value;
  return std::tie(a, b, c, d, e, f, g, h, i, j, k, l, m, n);
}

// Passes a value's bytes to `copy`, which either saves them or fills them in. Paths need not be valid UTF-8, so JSON
// would not do.
template <class T, class Copy>
void transfer(T& value, const Copy& copy) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    copy(reinterpret_cast<char*>(&value), sizeof value);
  } else if constexpr (requires { value.resize(0); }) {
    std::size_t size = value.size();
    transfer(size, copy);
    value.resize(size);
    for (auto& element : value) transfer(element, copy);
  } else {
    std::apply([&](auto&... member) { (transfer(member, copy), ...); }, members(value));
  }
}

void append(const std::string& journal, launch result) {
  std::string entry;
  transfer(result, [&](const char* bytes, std::size_t size) { entry.append(bytes, size); });
  // One write, so that the entries of a program's child processes do not mix.
  const int file = open(journal.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
  if (file < 0 || write(file, entry.data(), entry.size()) != static_cast<ssize_t>(entry.size())) {
    std::fprintf(stderr, "warpmem: cannot record a launch in %s. Is its disk full?\n", journal.c_str());
    std::fflush(nullptr);
    _exit(support::exit_status::error);
  }
  close(file);
}

}  // namespace

std::pair<std::string, std::string> journal_variable(const settings& chosen, const std::filesystem::path& journal) {
  std::ostringstream text;
  text << std::quoted(journal.string()) << std::quoted(chosen.ptxas) << chosen.launches << ' ' << chosen.sample_blocks;
  for (const std::string& name : chosen.only) text << std::quoted(name);
  return {variable, text.str()};
}

std::unique_ptr<executor::observer> recorder_from_environment() {
  const char* value = std::getenv(variable);
  if (value == nullptr) return nullptr;
  std::istringstream text(value);
  text.imbue(std::locale::classic());
  std::string journal;
  settings chosen;
  text >> std::quoted(journal) >> std::quoted(chosen.ptxas) >> chosen.launches >> chosen.sample_blocks;
  for (std::string name; text >> std::quoted(name);) chosen.only.push_back(name);
  return make_recorder(std::move(chosen), [journal](launch result) { append(journal, std::move(result)); });
}

std::vector<launch> read_journal(const std::filesystem::path& journal) {
  std::ifstream file(journal, std::ios::binary);
  std::vector<launch> launches;
  while (file) {
    launch next;
    transfer(next, [&](char* bytes, std::size_t size) {
      if (!file.read(bytes, static_cast<std::streamsize>(size))) std::memset(bytes, 0, size);
    });
    if (file) launches.push_back(std::move(next));
  }
  return launches;
}

}  // namespace warpmem::profile
