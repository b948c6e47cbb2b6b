// Takes a text of any size to the GPU in parts that end where rows do. While the GPU works on one part, the next is
// read and uploaded.
#pragma once

#include <unistd.h>

#include <future>
#include <utility>

#include "support/example.cuh"
#include "support/results.cuh"

namespace support {

using text_span = warpmem::span<const unsigned char>;

// How many of the bytes are whole lines. A CR at the very end may be half of a CRLF.
inline size_t whole_lines(text_span text) {
  size_t end = text.size() - (!text.empty() && text.back() == '\r');
  while (end != 0 && text[end - 1] != '\n' && text[end - 1] != '\r') --end;
  return end;
}

// A bar on the terminal, for a text of more than one part.
class progress_bar {
 public:
  explicit progress_bar(size_t total) : total_(total) {}
  progress_bar(const progress_bar&) = delete;
  progress_bar& operator=(const progress_bar&) = delete;
  ~progress_bar() {
    if (shown_) std::fprintf(stderr, "\r\033[K");
  }

  void show(size_t done) {
    constexpr size_t width = 40;
    if (isatty(STDERR_FILENO) == 0) return;
    shown_ = true;
    const size_t filled = total_ < done ? 0 : done * width / total_;
    std::fprintf(stderr, "\r[%s%s] %zu MiB", std::string(filled, '#').c_str(), std::string(width - filled, ' ').c_str(),
                 done >> 20);
  }

 private:
  size_t total_;
  bool shown_ = false;
};

class text_parts {
 public:
  // Offsets into a part are 32-bit.
  static constexpr size_t max_part = UINT32_MAX;

  // `whole(text)` says how many of its bytes are whole rows.
  text_parts(open_file file, std::string name, size_t size, std::function<size_t(text_span)> whole = whole_lines)
      : file_(std::move(file)), name_(std::move(name)), size_(size), whole_(std::move(whole)) {
    check(cudaStreamCreateWithFlags(&uploads_, cudaStreamNonBlocking));
    keep_freed_memory();
    if (const char* given = std::getenv("WARPMEM_PART_BYTES"))
      part_bytes_ = std::clamp<size_t>(whole_number(given, "WARPMEM_PART_BYTES"), 4, max_part);
  }

  explicit text_parts(const std::string& path, std::function<size_t(text_span)> whole = whole_lines)
      : text_parts(open_to_read(path), path, size_if_known(path), std::move(whole)) {}

  text_parts(const text_parts&) = delete;
  text_parts& operator=(const text_parts&) = delete;
  ~text_parts() { cudaStreamDestroy(uploads_); }

  // Calls `use(the part on the host, the same on the device)` for each. None is empty, or has a byte-order mark.
  template <class Use>
  void for_each(Use use) {
    progress_bar bar(size_);
    size_t done = 0;
    fill(parts_[0], {}, true);
    for (int turn = 0;; turn ^= 1) {
      const part& now = parts_[turn];
      std::future<void> next;
      if (!now.is_last) next = std::async(std::launch::async, [&] { fill(parts_[turn ^ 1], now.rest, false); });
      if (!now.rows.empty()) use(now.rows, now.on_device);
      if (now.is_last) return;
      bar.show(done += now.rows.size());
      next.get();
    }
  }

 private:
  struct free_pinned {
    void operator()(unsigned char* memory) const { cudaFreeHost(memory); }
  };

  struct part {
    std::unique_ptr<unsigned char, free_pinned> memory;
    size_t capacity = 0;
    growing_array<unsigned char> device;
    text_span rows, rest, on_device;
    bool is_last = false;
  };

  static size_t size_if_known(const std::string& path) {
    std::error_code unknown;
    const size_t size = std::filesystem::file_size(path, unknown);
    return unknown ? 0 : size;
  }

  // Makes room for `capacity` bytes, of which the first are `kept`.
  static void reserve(part& into, size_t capacity, text_span kept) {
    std::unique_ptr<unsigned char, free_pinned> old;
    if (capacity > into.capacity) {
      void* memory = nullptr;
      check(cudaMallocHost(&memory, capacity));
      old = std::exchange(into.memory, decltype(old)(static_cast<unsigned char*>(memory)));
      into.capacity = capacity;
    }
    if (!kept.empty()) std::memmove(into.memory.get(), kept.data(), kept.size());
  }

  // Reads after `rest`, until there is a whole row or the text ends. A part grows for a row that does not fit.
  void fill(part& into, text_span rest, bool is_first) {
    // A small file needs only its own size, and a byte more to see its end.
    size_t wanted = is_first && size_ != 0 ? std::min(size_ + 1, part_bytes_) : part_bytes_;
    for (;; wanted = rest.size()) {
      if (rest.size() == max_part) throw std::runtime_error(name_ + " has a row of 4 GiB or more");
      const size_t capacity = std::min(rest.size() + wanted, max_part);
      reserve(into, capacity, rest);
      const size_t size =
          rest.size() + read_some(file_, name_, into.memory.get() + rest.size(), capacity - rest.size());
      rest = {into.memory.get(), size};
      if (std::exchange(is_first, false))
        rest = rest.subspan(text_start({rest.data(), rest.data() + std::min<size_t>(size, 3)}));
      into.is_last = size < capacity;
      into.rows = into.is_last ? rest : rest.first(whole_(rest));
      if (into.is_last || !into.rows.empty()) break;
    }
    into.rest = rest.subspan(into.rows.size());
    const warpmem::span<unsigned char> target = into.device.first(into.rows.size());
    into.on_device = target;
    check(cudaMemcpyAsync(target.data(), into.rows.data(), target.size(), cudaMemcpyHostToDevice, uploads_));
    check(cudaStreamSynchronize(uploads_));
  }

  open_file file_;
  std::string name_;
  size_t size_;  // 0 if it is not known
  std::function<size_t(text_span)> whole_;
  size_t part_bytes_ = size_t{256} << 20;
  cudaStream_t uploads_ = nullptr;
  part parts_[2];
};

}  // namespace support
