// The memory that the checks take, which has a limit.
#pragma once

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <span>

namespace warpmem::hazards {

class budget {
 public:
  static void set_limit(std::int64_t bytes) { limit_ = bytes; }
  // Throws support::failure past the limit.
  static void take(std::int64_t bytes) {
    if (used_.fetch_add(bytes, std::memory_order_relaxed) + bytes > limit_) refuse();
  }
  static void give_back(std::int64_t bytes) { used_.fetch_sub(bytes, std::memory_order_relaxed); }
  [[nodiscard]] static std::int64_t used() { return used_.load(std::memory_order_relaxed); }

 private:
  [[noreturn]] static void refuse();

  static inline std::atomic<std::int64_t> used_ = 0;
  static inline std::int64_t limit_ = INT64_MAX;
};

// An array of zeros that counts against the limit. A large one's pages cost no time until they are touched.
template <class T>
class zeroed_array : public std::span<T> {
 public:
  explicit zeroed_array(std::size_t count) : std::span<T>(allocate(count), count) {}
  ~zeroed_array() {
    budget::give_back(this->size_bytes());
    std::free(this->data());
  }
  zeroed_array(const zeroed_array&) = delete;
  zeroed_array& operator=(const zeroed_array&) = delete;

 private:
  static T* allocate(std::size_t count) {
    budget::take(count * sizeof(T));
    void* made = std::calloc(count + 1, sizeof(T));
    if (made == nullptr) throw std::bad_alloc();
    return static_cast<T*>(made);
  }
};

}  // namespace warpmem::hazards
