// The file of --json, --html or --sarif. Writing it must never cost the user another file.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "render/report.hpp"
#include "support/files.hpp"

namespace warpmem::cli {

class report_file {
 public:
  // Refuses before a long run what would fail after it. `inputs` are words that may name the program's input files.
  // Every member throws failure.
  report_file(std::filesystem::path path, const std::vector<std::string>& inputs);

  [[nodiscard]] bool is_same_as(const report_file& other) const;

  // A device or a pipe cannot be replaced, and neither can the file that a descriptor such as /dev/stdout stands for.
  [[nodiscard]] bool is_stream() const { return is_stream_; }

  // Refuses a file that has been read since the object was made. No list of names has all that a program includes or
  // opens.
  void check_unread() const;

  // A reader sees the old file or the whole new one, which has the old one's mode.
  void write(const std::function<void(const render::text_sink&)>& produce) const;

 private:
  void check_replaceable(const std::vector<std::string>& inputs) const;
  void watch_for_readers();
  void write_to(const std::filesystem::path& file, const char* mode,
                const std::function<void(const render::text_sink&)>& produce) const;
  [[noreturn]] void refuse(const std::string& reason) const;

  std::filesystem::path path_;    // as the user gave it
  std::filesystem::path target_;  // with its symbolic links followed
  bool is_stream_ = false;
  std::optional<support::descriptor> readers_;
};

}  // namespace warpmem::cli
