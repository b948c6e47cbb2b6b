// Each pattern that a rule knows, made worse step by step, beside the kernel that is mended. pairs.cuh says how to run
// it.
#include "pairs.cuh"

namespace {

template <class Word>
__device__ unsigned folded(Word word) {
  if constexpr (sizeof(Word) == 16)
    return word.x ^ word.y ^ word.z ^ word.w;
  else
    return word ^ (unsigned long long)word >> 32;
}

// The store never happens in practice, but keeps the loads alive.
__device__ void keep(unsigned value, unsigned* sink) {
  if (scramble(value) == 0x12345) *sink = value;
}

template <class Word, int Count>
struct record {
  Word words[Count];
};
template <class Word, int Count>
__global__ void read_records(const record<Word, Count>* from, unsigned* sink) {
  const auto item = from[thread_id()];
  unsigned sum = 0;
  for (const Word& word : item.words) sum = sum * 31 + folded(word);
  keep(sum, sink);
}
template <class Word, int Count>
__global__ void copy_records(const record<Word, Count>* from, record<Word, Count>* to) {
  to[thread_id()] = from[thread_id()];
}
template <class Word, int... Count>
void sweep_records(const char* reading, const char* copying) {
  const launch read = launch_of(read_records<uint4, 1>, bytes / 16, in, out);
  const launch copy = launch_of(copy_records<uint4, 1>, bytes / 16, in, out);
  constexpr int word = sizeof(Word);
  (report(reading, "bytes", word * Count, launch_of(read_records<Word, Count>, bytes / word / Count, in, out), read),
   ...);
  (report(copying, "bytes", word * Count, launch_of(copy_records<Word, Count>, bytes / word / Count, in, out), copy),
   ...);
}

// Four elements a thread, so that the dense case is bound by memory and not by latency.
__global__ void copy_spaced(const unsigned* from, unsigned* to, int from_stride, int to_stride) {
  unsigned values[4];
  const size_t first = size_t{blockIdx.x} * 4 * block + threadIdx.x;
  for (int i = 0; i < 4; ++i) values[i] = from[(first + i * block) * from_stride];
  for (int i = 0; i < 4; ++i) to[(first + i * block) * to_stride] = values[i];
}
__global__ void read_spaced(const unsigned* from, unsigned* sink, int stride) {
  unsigned sum = 0;
  for (int i = 0; i < 4; ++i) sum += from[(size_t{blockIdx.x} * 4 * block + threadIdx.x + i * block) * stride];
  keep(sum, sink);
}
void sweep_strides() {
  for (int stride : {2, 3, 4, 8, 32}) {
    const size_t threads = bytes / 16 / stride;
    const launch dense = launch_of(copy_spaced, threads, in, out, 1, 1);
    report("strided load", "elements", stride, launch_of(read_spaced, threads, in, out, stride),
           launch_of(read_spaced, threads, in, out, 1));
    report("strided store", "elements", stride, launch_of(copy_spaced, threads, in, out, 1, stride), dense);
  }
  const size_t threads = bytes / 16 - block;
  const launch aligned = launch_of(copy_spaced, threads, in, out, 1, 1);
  report("misaligned load", "bytes", 4, launch_of(copy_spaced, threads, in + 1, out, 1, 1), aligned);
  report("misaligned store", "bytes", 4, launch_of(copy_spaced, threads, in, out + 1, 1, 1), aligned);
}

__global__ void make_runs(unsigned* index, unsigned run, unsigned count) {
  index[thread_id()] = scramble(thread_id() / run) % (count - run) + thread_id() % run;
}
__global__ void gather(const unsigned* from, const unsigned* index, unsigned* to) {
  to[thread_id()] = from[index[thread_id()]];
}
__global__ void scatter(const unsigned* from, const unsigned* index, unsigned* to) {
  to[index[thread_id()]] = from[thread_id()];
}
template <bool Staged>
__global__ void look_up(const unsigned* keys, const unsigned* table, unsigned* to, unsigned size, size_t count) {
  __shared__ unsigned staged[Staged ? 4096 : 1];
  if (Staged)
    for (unsigned i = threadIdx.x; i < size; i += block) staged[i] = table[i];
  __syncthreads();
  for (size_t i = thread_id(); i < count; i += size_t{gridDim.x} * block) {
    const unsigned key = keys[i];
    unsigned sum = 0;
    for (int k = 0; k < 8; ++k) sum += (Staged ? staged : table)[key >> 2 * k & (size - 1)];
    to[i] = sum;
  }
}
void sweep_indices() {
  const size_t count = bytes / 4;
  unsigned* in_order = random_words(bytes);
  make_runs<<<count / block, block>>>(in_order, count / 2, count);
  const launch gathered = launch_of(gather, count, in, in_order, out),
               scattered = launch_of(scatter, count, in, in_order, out);
  for (int run : {32, 16, 8, 4, 2, 1}) {
    make_runs<<<count / block, block>>>(indices, run, count);
    report("scattered load", "run", run, launch_of(gather, count, in, indices, out), gathered);
    report("scattered store", "run", run, launch_of(scatter, count, in, indices, out), scattered);
  }
  for (int size : {32, 64, 256, 1024, 4096})
    report("table in global memory", "bytes", size * 4,
           launch_of(look_up<false>, bytes / 1024, in, indices, out, size, bytes / 16),
           launch_of(look_up<true>, bytes / 1024, in, indices, out, size, bytes / 16));
}

template <class Record, bool Scatters>
__global__ void move_records(const Record* from, const unsigned* index, Record* to) {
  to[Scatters ? index[thread_id()] : thread_id()] = from[Scatters ? thread_id() : index[thread_id()]];
}
// Adjacent lanes move adjacent words of a record, as in warpmem::gather.
template <int Count, bool Scatters>
__global__ void move_words(const unsigned* from, const unsigned* index, unsigned* to) {
  unsigned values[4];
  const auto own = [](int i) { return blockIdx.x * 4 * block + i * block + threadIdx.x; };
  const auto indexed = [&](int i) { return index[own(i) / Count] * Count + own(i) % Count; };
  for (int i = 0; i < 4; ++i) values[i] = from[Scatters ? own(i) : indexed(i)];
  for (int i = 0; i < 4; ++i) to[Scatters ? indexed(i) : own(i)] = values[i];
}
template <int Count>
void time_indexed_records() {
  using item = record<unsigned, Count>;
  const size_t count = bytes / sizeof(item) / 1024 * 1024;
  make_runs<<<count / block, block>>>(indices, 1, count);
  report("records of 4-byte words, gathered", "bytes", 4 * Count,
         launch_of(move_records<item, false>, count, in, indices, out),
         launch_of(move_words<Count, false>, count * Count / 4, in, indices, out));
  report("records of 4-byte words, scattered", "bytes", 4 * Count,
         launch_of(move_records<item, true>, count, in, indices, out),
         launch_of(move_words<Count, true>, count * Count / 4, in, indices, out));
}
template <int... Count>
void sweep_indexed_records() {
  (time_indexed_records<Count>(), ...);
}

template <class Word>
__global__ void walk(const Word* from, unsigned* sink, int steps) {
  unsigned state = 0;
  for (int i = 0; i < steps; ++i) state = state * 31 + folded(from[thread_id() * steps + i]);
  keep(state, sink);
}
template <class Word>
__global__ void walk_and_write(const Word* from, Word* to, int steps) {
  for (int i = 0; i < steps; ++i) to[thread_id() * steps + i] = from[thread_id() * steps + i];
}
template <class Word>
void sweep_rows(const char* reading, const char* copying) {
  const launch read = launch_of(read_records<uint4, 1>, bytes / 16, in, out);
  const launch copy = launch_of(copy_records<uint4, 1>, bytes / 16, in, out);
  for (int length : {16, 32, 64, 128, 1024}) {
    report(reading, "row bytes", length, launch_of(walk<Word>, bytes / length, in, out, length / sizeof(Word)), read);
    report(copying, "row bytes", length,
           launch_of(walk_and_write<Word>, bytes / length, in, out, length / sizeof(Word)), copy);
  }
}

// `Reads` shared reads for each word that streams through, each with a conflict of `ways`.
template <int Reads>
__global__ void conflict(const uint4* from, uint4* to, int ways) {
  __shared__ unsigned tile[2048];
  uint4 value = from[thread_id()];
  tile[threadIdx.x] = value.x;
  __syncthreads();
  const volatile unsigned* column = tile + threadIdx.x % 32 * ways;
  for (int i = 0; i < 4 * Reads; ++i) value.y += column[i];
  to[thread_id()] = value;
}
void sweep_banks() {
  for (int ways : {2, 4, 8, 16, 32}) {
    report("bank conflict, 32 reads a word", "ways", ways, launch_of(conflict<32>, bytes / 64, in, out, ways),
           launch_of(conflict<32>, bytes / 64, in, out, 1));
    report("bank conflict, 1 read a word", "ways", ways, launch_of(conflict<1>, bytes / 16, in, out, ways),
           launch_of(conflict<1>, bytes / 16, in, out, 1));
  }
}

__constant__ unsigned constants[512];
template <bool Staged, int Reads>
__global__ void read_constants(const unsigned* keys, unsigned* to, unsigned distinct, size_t count) {
  __shared__ unsigned staged[512];
  if (Staged)
    for (int i = threadIdx.x; i < 512; i += block) staged[i] = keys[i];
  __syncthreads();
  const unsigned own = threadIdx.x % 32 % distinct;
  for (size_t i = thread_id(); i < count; i += size_t{gridDim.x} * block) {
    const unsigned key = keys[i], row = own + (key == 0x12345);
    unsigned sum = key;
    for (int k = 0; k < Reads; ++k) sum += (Staged ? staged : constants)[row + 32 * k];
    to[i] = sum;
  }
}
void sweep_constants() {
  for (int distinct : {1, 2, 3, 4, 8, 32}) {
    report("constant, 8 reads a word", "addresses", distinct,
           launch_of(read_constants<false, 8>, bytes / 1024, in, out, distinct, bytes / 16),
           launch_of(read_constants<true, 8>, bytes / 1024, in, out, distinct, bytes / 16));
    report("constant, 1 read a word", "addresses", distinct,
           launch_of(read_constants<false, 1>, bytes / 1024, in, out, distinct, bytes / 16),
           launch_of(read_constants<true, 1>, bytes / 1024, in, out, distinct, bytes / 16));
  }
}

// Each thread streams 4 words in and 4 out, and passes `Count` words through an array of its own.
template <int Count, bool Indexed>
__global__ void through_array(const uint4* from, uint4* to, unsigned turn) {
  uint4 value = from[thread_id()];
  unsigned items[64];
#pragma unroll
  for (int i = 0; i < Count; ++i) items[i] = value.x * (i + 1) ^ value.y;
#pragma unroll
  for (int i = 0; i < Count; ++i) value.z = value.z * 31 + items[Indexed ? (i + turn) % Count : i];
  to[thread_id()] = value;
}
template <int... Count>
void sweep_arrays() {
  (report("local array", "words", Count, launch_of(through_array<Count, true>, bytes / 16, in, out, 1),
          launch_of(through_array<Count, false>, bytes / 16, in, out, 1)),
   ...);
}

}  // namespace

int main(int argc, char** argv) {
  set_up(argc, argv);
  sweep_records<unsigned char, 1, 2, 3, 4, 7, 16>("records of 1-byte words, read", "records of 1-byte words, copied");
  sweep_records<unsigned short, 1, 2, 3, 8>("records of 2-byte words, read", "records of 2-byte words, copied");
  sweep_records<unsigned, 1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 16, 32>("records of 4-byte words, read",
                                                                 "records of 4-byte words, copied");
  sweep_records<unsigned long long, 1, 2, 3, 4, 5, 6, 8, 16>("records of 8-byte words, read",
                                                             "records of 8-byte words, copied");
  sweep_records<uint4, 2, 3, 4, 6, 8, 16>("records of 16-byte words, read", "records of 16-byte words, copied");
  sweep_strides();
  sweep_indices();
  sweep_indexed_records<3, 6, 7, 8, 9, 16>();
  sweep_rows<unsigned char>("rows of 1-byte steps, read", "rows of 1-byte steps, copied");
  sweep_rows<unsigned>("rows of 4-byte steps, read", "rows of 4-byte steps, copied");
  sweep_rows<uint4>("rows of 16-byte steps, read", "rows of 16-byte steps, copied");
  sweep_banks();
  sweep_constants();
  sweep_arrays<4, 8, 16, 32, 64>();
}
