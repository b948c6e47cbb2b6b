// Reading a user's file, and finding its lines.
#pragma once

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace support {

using bytes = std::vector<unsigned char>;

using open_file = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

inline std::runtime_error file_error(const std::string& action, const std::string& path) {
  return std::runtime_error("cannot " + action + " " + path + ": " + std::strerror(errno));
}

inline open_file open_to_read(const std::string& path) {
  open_file file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file) throw file_error("read", path);
  return file;
}

// Returns how many bytes it read, which is less than `size` only at the end of the file.
inline size_t read_some(const open_file& file, const std::string& path, unsigned char* to, size_t size) {
  const size_t count = std::fread(to, 1, size, file.get());
  if (std::ferror(file.get()) != 0) throw file_error("read", path);
  return count;
}

inline bytes read_file(const std::string& path) {
  const open_file file = open_to_read(path);
  bytes content, block(1 << 20);
  while (const size_t count = read_some(file, path, block.data(), block.size())) {
    content.insert(content.end(), block.data(), block.data() + count);
  }
  return content;
}

// Where an example's result goes: to a new file, or nowhere if it has no path. It is removed unless it is completed.
class output_file {
 public:
  explicit output_file(std::string path) : path_(std::move(path)) {
    if (path_.empty()) return;
    file_.reset(std::fopen(path_.c_str(), "wbx"));
    if (!file_) throw file_error("create", path_);
  }
  output_file(const output_file&) = delete;
  output_file& operator=(const output_file&) = delete;
  ~output_file() {
    if (file_) std::remove(path_.c_str());
  }

  void write(const bytes& more) {
    size_ += more.size();
    if (file_ && std::fwrite(more.data(), 1, more.size(), file_.get()) != more.size()) throw file_error("write", path_);
  }

  // Returns its size.
  size_t complete() {
    if (file_ && std::fflush(file_.get()) != 0) throw file_error("write", path_);
    file_.reset();
    return size_;
  }

 private:
  std::string path_;
  open_file file_{nullptr, std::fclose};
  size_t size_ = 0;
};

// Real text that every user has: the CUDA toolkit's headers, in name order, until there are `enough` bytes.
inline bytes toolkit_headers(size_t enough) {
  std::vector<std::string> paths;
  for (const auto& entry : std::filesystem::directory_iterator(WARPMEM_TOOLKIT_INCLUDE)) {
    if (entry.is_regular_file() && entry.path().extension() == ".h") paths.push_back(entry.path().string());
  }
  std::sort(paths.begin(), paths.end());
  bytes text;
  for (const std::string& path : paths) {
    if (text.size() >= enough) break;
    const bytes more = read_file(path);
    text.insert(text.end(), more.begin(), more.end());
  }
  return text;
}

// A column of strings in Arrow's layout.
struct column {
  bytes values;
  std::vector<std::uint32_t> offsets{0};

  size_t rows() const { return offsets.size() - 1; }
  size_t length(size_t row) const { return offsets[row + 1] - offsets[row]; }
  const unsigned char* row(size_t row) const { return values.data() + offsets[row]; }

  void add(const unsigned char* first, size_t count) {
    if (values.size() + count > UINT32_MAX) throw std::runtime_error("this program takes up to 4 GiB of text");
    values.insert(values.end(), first, first + count);
    offsets.push_back(static_cast<std::uint32_t>(values.size()));
  }

  column repeated(size_t times) const {
    column all;
    all.values.reserve(values.size() * times);
    all.offsets.reserve(rows() * times + 1);
    for (size_t turn = 0; turn < times; ++turn) {
      const auto base = static_cast<std::uint32_t>(all.values.size());
      all.values.insert(all.values.end(), values.begin(), values.end());
      for (size_t r = 1; r <= rows(); ++r) all.offsets.push_back(base + offsets[r]);
    }
    return all;
  }
};

inline bool starts_with(const bytes& content, const std::string& prefix) {
  return content.size() >= prefix.size() && std::memcmp(content.data(), prefix.data(), prefix.size()) == 0;
}

// Where the text starts, after any UTF-8 byte-order mark.
inline size_t text_start(const bytes& text) {
  if (starts_with(text, "\xFF\xFE") || starts_with(text, "\xFE\xFF")) {
    throw std::runtime_error("the file is UTF-16: convert it with `iconv -f UTF-16 -t UTF-8`");
  }
  return starts_with(text, "\xEF\xBB\xBF") ? 3 : 0;
}

// Calls `visit(first byte, length, length with its end)` for each line. Ends may be LF, CRLF or CR, and the last line
// needs none.
template <class Visit>
void for_lines(const unsigned char* text, size_t size, Visit visit) {
  for (size_t begin = 0, next = 0; begin < size; begin = next) {
    size_t end = begin;
    while (end < size && text[end] != '\n' && text[end] != '\r') ++end;
    next = std::min(end + 1 + (end + 1 < size && text[end] == '\r' && text[end + 1] == '\n'), size);
    visit(text + begin, end - begin, next - begin);
  }
}

// The lines of a file's `text`, without their ends.
inline column split_lines(const bytes& text) {
  column lines;
  const size_t start = text_start(text);
  for_lines(text.data() + start, text.size() - start,
            [&](const unsigned char* line, size_t length, size_t) { lines.add(line, length); });
  return lines;
}

}  // namespace support
