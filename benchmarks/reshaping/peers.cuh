// CUB's ways to reshape rows. They are slow to compile, and so have a file of their own.
#pragma once

#include "sequences/columns.cuh"

namespace bench {

// Where the jobs that reshape rows come in the order of suites.
constexpr int reshaping_suites = 40;

// Memory that lasts as long as a contender that holds it.
template <class T>
std::shared_ptr<support::device_array<T>> held_array(size_t count) {
  return std::make_shared<support::device_array<T>>(count);
}

// Turns lengths, with a spare one at their end, into offsets.
std::function<void()> cub_offsets(span<unsigned> lengths);

// Lengths, their scan, and a batched copy.
std::function<void()> cub_take(const column& rows, span<const unsigned> indices, span<byte> out,
                               span<unsigned> offsets);

// The place after each newline.
std::function<void()> cub_line_ends(span<const byte> text, span<unsigned> ends, span<size_t> count);

template <int Size>
struct keyed_record {
  unsigned fields[Size / 4];
};

struct has_odd_key {
  template <class Record>
  __device__ bool operator()(const Record& record) const {
    return record.fields[0] % 2 != 0;
  }
};

template <int Size>
std::function<void()> cub_filter(span<const keyed_record<Size>> in, span<keyed_record<Size>> out, span<size_t> count);

// The sizes of the records that are filtered.
#define BENCH_FILTERED_SIZES(each) each(4) each(8) each(12) each(16) each(36) each(64) each(100) each(256)

}  // namespace bench
