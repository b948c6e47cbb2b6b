// One thread's reader and writer of a sequence, sixteen bytes at a time.
//
// Any thread may use them, in divergent code too, on any memory. They synchronise nothing.
#pragma once

#include <warpmem/thread/load_store.cuh>

WARPMEM_NAMESPACE_BEGIN

// Reads a span's elements in order. It fetches up to 16 bytes ahead, and never outside the span.
template <class T>
class reader {
  static_assert(detail::check_element<T>());
  static constexpr int size = sizeof(T);
  static constexpr bool buffered = size < 16 && size == alignof(T);

 public:
  WARPMEM_DEVICE explicit reader(span<const T> source) : all_(detail::range_of(source)), next_(all_.begin) {}

  WARPMEM_DEVICE bool empty() const { return next_ == all_.end; }

  // The next element. Reading an empty reader is a device assertion.
  WARPMEM_DEVICE T next() {
    WARPMEM_REQUIRE(!empty(), "warpmem::reader::next", "the reader is empty");
    const char* at = next_;
    next_ += size;
    if constexpr (buffered) {
      const unsigned lead = detail::misalignment(at, 16);
      if (lead == 0 || at == all_.begin) {
        buffer_ = detail::clipped_access<detail::access<>>{all_}.load<16>(at - lead);
        detail::shift_down<16, size>(buffer_, lead);
      }
      const T value = detail::extract<T>(buffer_);
      detail::shift_down<16, size>(buffer_, size);
      return value;
    } else {
      return detail::extract<T>(detail::read_bounded<size>(at, all_, detail::access<>{}));
    }
  }

 private:
  detail::byte_range all_;
  const char* next_;
  detail::words<4> buffer_{};
};

template <class T, size_t Extent>
__host__ __device__ reader(span<T, Extent>) -> reader<cuda::std::remove_cv_t<T>>;

// Writes a span's elements in order, and no other byte. It holds up to 15 bytes back until the span is full or `flush`
// is called.
template <class T>
class writer {
  static_assert(detail::check_element<T>());
  static constexpr int size = sizeof(T);
  static constexpr bool buffered = size < 16 && size == alignof(T);

 public:
  WARPMEM_DEVICE explicit writer(span<T> target)
      : next_(detail::bytes_of(target.data())), end_(next_ + target.size_bytes()) {}

  WARPMEM_DEVICE bool full() const { return next_ == end_; }

  // Appends an element. Writing to a full writer is a device assertion.
  WARPMEM_DEVICE void put(const T& value) {
    WARPMEM_REQUIRE(!full(), "warpmem::writer::put", "the writer is full");
    if constexpr (buffered) {
      // New bytes enter at the top, so that a completed word is already in place.
      auto longer = detail::sub_words<6>(buffer_);
      detail::set_words(longer, 4, detail::to_words(value));
      detail::shift_down<16, size>(longer, size);
      buffer_ = detail::sub_words<4>(longer);
      held_ += size;
      next_ += size;
      if (detail::misalignment(next_, 16) == 0 || full()) flush();
    } else {
      detail::write_exact<size, 16, detail::min<int>(alignof(T), 16)>(next_, detail::to_words(value));
      next_ += size;
    }
  }

  // Stores what is held back. Writing may go on afterwards.
  WARPMEM_DEVICE void flush() {
    if (held_ == 16) {
      detail::access<>{}.store<16>(next_ - 16, buffer_);
    } else if (held_ != 0) {
      const unsigned from = detail::misalignment(next_ - held_, 16);
      detail::shift_down<16, 1>(buffer_, 16 - from - held_);
      detail::store_partial(next_ - held_ - from, buffer_, from, from + held_, detail::access<>{});
    }
    held_ = 0;
  }

 private:
  char* next_;
  char* end_;
  detail::words<4> buffer_{};
  unsigned held_ = 0;
};

template <class T, size_t Extent>
__host__ __device__ writer(span<T, Extent>) -> writer<T>;

WARPMEM_NAMESPACE_END
