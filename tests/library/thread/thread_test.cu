#include <warpmem/kernel.cuh>

#include "support.cuh"

namespace test {
using thread_primitives = on_device;

// Thread t loads at byte t, by each path, which covers every alignment and both ends of the span.
template <int Size>
void check_loads() {
  using T = record<Size>;
  for (const size_t offset : {0, 1, 7, 15}) {
    array<byte> in(70, offset);
    array<T> out(80 * 5);
    in_block(80, [in = in.in(), out = out.all()] __device__() {
      const unsigned t = threadIdx.x;
      out[5 * t] = warpmem::load<T>(in, t);
      out[5 * t + 1] = warpmem::load_readonly<T>(in, t);
      out[5 * t + 2] = warpmem::load_l2<T>(in, t);
      out[5 * t + 3] = warpmem::load<T>(warpmem::read_once(in), t);
      out[5 * t + 4] = warpmem::load_l2<T>(warpmem::reused(in), t);
    });
    for (size_t i = 0; i < out.size(); ++i) {
      T expected{};
      for (size_t b = 0; b < Size && i / 5 + b < in.size(); ++b) expected.at[b] = in.get(i / 5 + b);
      out.set(i, expected);
    }
    ASSERT_TRUE(out.matches());
  }
}

TEST_F(thread_primitives, loads_any_value_at_any_offset_and_zeros_past_the_end) {
  check_loads<1>();
  check_loads<7>();
  check_loads<16>();
  check_loads<35>();
}

// Threads store adjacent values at once, the last of them across and past the span's end.
template <int Size>
void check_stores() {
  using T = record<Size>;
  for (size_t offset = 0; offset < 16; ++offset) {
    array<T> in(20);
    array<byte> out(3 + 18 * Size + Size / 2, offset, 40);
    in_block(20, [in = in.in(), out = out.all()] __device__() {
      const unsigned t = threadIdx.x;
      if (t % 2 == 0) {
        warpmem::store(out, 3 + t * Size, in[t]);
      } else {
        warpmem::store(warpmem::read_once(out), 3 + t * Size, in[t]);
      }
    });
    std::memcpy(out.mirror() + 3, in.mirror(), out.size() - 3);
    ASSERT_TRUE(out.matches());
  }
}

TEST_F(thread_primitives, stores_exactly_its_bytes) {
  check_stores<1>();
  check_stores<3>();
  check_stores<6>();
  check_stores<13>();
  check_stores<16>();
  check_stores<35>();
}

void check_shuffles() {
  using warpmem::bytes16;
  array<bytes16> in(33), out(32 * 6);
  array<record<7>> odd(32);
  in_block(32, [in = in.in(), out = out.all(), odd = odd.all()] __device__() {
    const unsigned t = threadIdx.x;
    bytes16 edited = in[t];
    edited.set(t, in[t + 1][t * 7]);
    out[6 * t] = edited;
    out[6 * t + 1] = warpmem::byte_permute(in[t], in[t + 1]);
    out[6 * t + 2] = warpmem::byte_swap(in[t]);
    out[6 * t + 3] = warpmem::byte_swap<2>(in[t]);
    out[6 * t + 4] = warpmem::byte_swap<4>(in[t]);
    out[6 * t + 5] = warpmem::byte_swap<8>(in[t]);
    odd[t] = warpmem::byte_swap(odd[t]);
  });
  for (size_t t = 0; t < 32; ++t) {
    const byte *own = in.mirror() + 16 * t, *next = own + 16;
    for (size_t i = 0; i < 16; ++i) {
      const byte expected[] = {
          i == t % 16 ? next[t * 7 % 16] : own[i], own[next[i] % 16], own[15 - i], own[i ^ 1], own[i ^ 3], own[i ^ 7]};
      for (size_t k = 0; k < 6; ++k) out.mirror()[(6 * t + k) * 16 + i] = expected[k];
    }
    std::reverse(odd.mirror() + 7 * t, odd.mirror() + 7 * t + 7);
  }
  EXPECT_TRUE(out.matches());
  EXPECT_TRUE(odd.matches());
}

TEST_F(thread_primitives, indexes_permutes_and_swaps_bytes) { check_shuffles(); }

// Thread t takes t elements, so threads diverge and their rows start at every alignment.
template <class T>
void check_streams() {
  constexpr size_t threads = 45, total = threads * (threads - 1) / 2;
  array<T> in(total, alignof(T)), out(total, 3 * alignof(T), 20);
  in_block(threads, [in = in.in(), out = out.all()] __device__() {
    const unsigned t = threadIdx.x, first = t * (t - 1) / 2;
    warpmem::reader source(in.subspan(first, t));
    warpmem::writer target(out.subspan(first, t));
    for (unsigned state = t; !source.empty();) {
      target.put(cipher_step<T>{}(state, source.next()));
      if (state % 13 == 0) target.flush();
    }
  });
  for (unsigned t = 0, i = 0; t < threads; ++t) {
    for (unsigned state = t, end = i + t; i < end; ++i) out.set(i, cipher_step<T>{}(state, in.get(i)));
  }
  EXPECT_TRUE(out.matches());
}

TEST_F(thread_primitives, reader_and_writer_stream_under_divergence) {
  check_streams<record<1>>();
  check_streams<record<2, 2>>();
  check_streams<record<3>>();
  check_streams<record<4, 4>>();
  check_streams<record<8, 8>>();
  check_streams<record<20, 4>>();
}

void read_past_end() {
  in_block(1, [] __device__() { warpmem::reader(span<const int>{}).next(); });
}

void write_past_end() {
  in_block(1, [] __device__() { warpmem::writer(span<int>{}).put(1); });
}

using thread_DeathTest = on_device;
TEST_F(thread_DeathTest, streams_stop_at_their_end) {
  EXPECT_ASSERTION(read_past_end(), "the reader is empty");
  EXPECT_ASSERTION(write_past_end(), "the writer is full");
}

}  // namespace test
