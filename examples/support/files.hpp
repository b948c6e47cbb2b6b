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

inline bytes read_file(const std::string& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  bytes content;
  if (file) {
    bytes block(1 << 20);
    while (const size_t count = std::fread(block.data(), 1, block.size(), file.get())) {
      content.insert(content.end(), block.data(), block.data() + count);
    }
  }
  if (!file || std::ferror(file.get()) != 0)
    throw std::runtime_error("cannot read " + path + ": " + std::strerror(errno));
  return content;
}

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

// The lines of `text` without their ends, which may be LF, CRLF or CR. The last needs none.
inline column split_lines(const bytes& text) {
  column lines;
  for (size_t begin = text_start(text), end = 0; begin < text.size(); begin = end + 1) {
    for (end = begin; end < text.size() && text[end] != '\n' && text[end] != '\r';) ++end;
    lines.add(&text[begin], end - begin);
    if (end + 1 < text.size() && text[end] == '\r' && text[end + 1] == '\n') ++end;
  }
  return lines;
}

}  // namespace support
