#include "support/files.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <sstream>

#include "support/failure.hpp"

namespace warpmem::support {

std::optional<std::filesystem::path> find_on_path(const std::string& name) {
  const char* path = std::getenv("PATH");
  std::istringstream folders(path != nullptr ? path : "");
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::filesystem::path candidate = std::filesystem::path(folder.empty() ? "." : folder) / name;
    std::error_code ignored;
    if (is_regular_file(candidate, ignored) && access(candidate.c_str(), X_OK) == 0) return candidate;
  }
  return std::nullopt;
}

std::string contents_of(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

void write_whole_file(const std::filesystem::path& path, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary);
  if (!(file << bytes << std::flush)) throw failure("cannot write " + path.string() + ": " + std::strerror(errno));
}

descriptor::~descriptor() {
  if (is_open()) close(number_);
}

std::string identity_of(int number) {
  struct stat file{};
  if (fstat(number, &file) != 0) return "closed";
  return std::to_string(file.st_dev) + ":" + std::to_string(file.st_ino);
}

temporary_folder::temporary_folder() {
  const char* parent = std::getenv("TMPDIR");
  std::filesystem::path base = std::filesystem::absolute(parent != nullptr && *parent != 0 ? parent : "/tmp");
  // nvcc puts the paths that it writes to in shell commands, with no escaping.
  if (base.string().find_first_of(" \"'`$\\,\n") != std::string::npos) base = "/tmp";
  std::string name = base / "warpmem-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw failure("cannot make a temporary folder in " + base.string() + ": " + std::strerror(errno));
  }
  path_ = name;
}

temporary_folder::~temporary_folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace warpmem::support
