// Whole files, descriptors and temporary folders.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace warpmem::support {

std::optional<std::filesystem::path> find_on_path(const std::string& name);

// Empty if the file cannot be read.
std::string contents_of(const std::filesystem::path& path);

// Throws failure.
void write_whole_file(const std::filesystem::path& path, std::string_view bytes);

// Owns what open() or the like returned, which may be -1.
class descriptor {
 public:
  explicit descriptor(int number) : number_(number) {}
  ~descriptor();
  descriptor(const descriptor&) = delete;
  descriptor& operator=(const descriptor&) = delete;
  [[nodiscard]] int get() const { return number_; }
  [[nodiscard]] bool is_open() const { return number_ >= 0; }

 private:
  int number_;
};

// The same text for two descriptors exactly when they are open on one file, in whichever processes.
std::string identity_of(int number);

class temporary_folder {
 public:
  temporary_folder();
  ~temporary_folder();
  temporary_folder(const temporary_folder&) = delete;
  temporary_folder& operator=(const temporary_folder&) = delete;
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace warpmem::support
