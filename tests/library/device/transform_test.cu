#include <warpmem/device/transform.cuh>

#include "support.cuh"

namespace test {
using warpmem::pitched;
using warpmem::transform;
using warpmem::tuple;
using transforms = on_device;

template <class In, class Out = In>
testing::AssertionResult transforms_correctly(size_t count, size_t from, size_t to) {
  array<In> in(count, from);
  array<Out> out(count, to, count % 2 * 40);
  EXPECT_EQ(cudaSuccess, transform(in.in(), out.all(), scramble<Out>{}));
  for (size_t i = 0; i < count; ++i) out.set(i, scramble<Out>{}(in.get(i)));
  return out.matches() << ", from offset " << from;
}

// Small arrays have tiles of 32 threads' groups, and a group is a power of two up to 16: so these lengths include a
// tile's size, and one more and one fewer.
template <class In, class Out = In>
void check_lengths() {
  for (const size_t count :
       {0, 1, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 129, 255, 256, 257, 1023, 1024, 1025}) {
    if (count * sizeof(In) > 70000) continue;
    ASSERT_TRUE((transforms_correctly<In, Out>(count, 0, 0)));
    ASSERT_TRUE(
        (transforms_correctly<In, Out>(count, (count % 15 + 1) * alignof(In), (count % 13 + 1) * alignof(Out))));
  }
}

TEST_F(transforms, records_of_many_sizes) {
  check_lengths<record<1>>();
  check_lengths<record<2, 2>>();
  check_lengths<record<3>>();
  check_lengths<record<7>>();
  check_lengths<record<12, 4>>();
  check_lengths<record<17>>();
  check_lengths<record<24, 8>>();
  check_lengths<record<50>>();
  check_lengths<record<64>>();
  check_lengths<record<128, 4>>();
}

TEST_F(transforms, over_aligned_and_huge_records) {
  check_lengths<record<32, 32>>();
  check_lengths<record<4100, 4>>();
}

TEST_F(transforms, different_sizes_in_and_out) {
  check_lengths<record<3>, record<1>>();
  check_lengths<record<1>, record<36, 4>>();
  check_lengths<record<64, 16>, record<2>>();
}

TEST_F(transforms, all_pairs_of_offsets) {
  for (size_t pair = 0; pair < 256; ++pair) {
    ASSERT_TRUE(transforms_correctly<record<1>>(pair % 2 == 0 ? 1100 + pair : pair % 37, pair / 16, pair % 16));
    ASSERT_TRUE(transforms_correctly<record<7>>(300 + pair % 5, pair / 16, pair % 16));
    ASSERT_TRUE(transforms_correctly<record<64>>(35, pair / 16, pair % 16));
  }
}

TEST_F(transforms, arrays_with_full_size_tiles) {
  ASSERT_TRUE(transforms_correctly<record<50>>(150001, 84, 1));
  ASSERT_TRUE((transforms_correctly<record<12, 4>>(800003, 0, 0)));
}

using rgb = record<3>;

struct split {
  __device__ tuple<byte, byte, int> operator()(rgb pixel) const { return {pixel.at[0], pixel.at[1], pixel.at[2]}; }
};

struct join {
  __device__ rgb operator()(byte a, byte b, int c) const { return {{static_cast<byte>(c), b, a}}; }
};

TEST_F(transforms, structs_to_planes_and_back) {
  for (const size_t offset : {0, 5}) {
    array<rgb> pixels(2999, offset), back(2999, 2 * offset, 9);
    array<byte> a(2999, 3 * offset, 9), b(2999);
    array<int> c(2999, 4 * offset, 9);
    ASSERT_CUDA(transform(warpmem::read_once(pixels.in()), tuple{a.all(), warpmem::reused(b.all()), c.all()}, split{}));
    ASSERT_CUDA(transform(tuple{a.in(), b.in(), c.in()}, warpmem::read_once(back.all()), join{}));
    for (size_t i = 0; i < pixels.size(); ++i) {
      const rgb pixel = pixels.get(i);
      a.set(i, pixel.at[0]);
      b.set(i, pixel.at[1]);
      c.set(i, pixel.at[2]);
      back.set(i, {{pixel.at[2], pixel.at[1], pixel.at[0]}});
    }
    EXPECT_TRUE(a.matches() && b.matches() && c.matches());
    EXPECT_TRUE(back.matches());
  }
}

struct exchange {
  __device__ auto operator()(rgb a, rgb b) const { return tuple{scramble<rgb>{}(b), a}; }
};

TEST_F(transforms, in_place) {
  for (const size_t offset : {0, 1}) {
    array<rgb> a(5001, offset, 9), b(5001, 6 * offset, 9);
    ASSERT_CUDA(transform(tuple{a.all(), b.all()}, tuple{a.all(), b.all()}, exchange{}));
    for (size_t i = 0; i < a.size(); ++i) {
      const rgb was = a.get(i);
      a.set(i, scramble<rgb>{}(b.get(i)));
      b.set(i, was);
    }
    EXPECT_TRUE(a.matches());
    EXPECT_TRUE(b.matches());
  }
}

template <class In, class Out>
void check_pitched() {
  std::mt19937 random(3);
  for (const size_t length : {0, 1, 2, 5, 16, 21, 100, 341, 3000}) {
    for (const size_t count : {0, 1, 2, 67}) {
      if (length * count * sizeof(Out) > 300000) continue;
      const size_t in_pitch = length * sizeof(In) + random() % 40 * alignof(In);
      const size_t out_pitch = length * sizeof(Out) + random() % 3 * 7 * alignof(Out);
      const auto extent = [&](size_t pitch, size_t size) {
        return count == 0 ? 0 : (count - 1) * pitch + length * size;
      };
      array<byte> in(extent(in_pitch, sizeof(In)), random() % 16 * alignof(In));
      array<byte> out(extent(out_pitch, sizeof(Out)), random() % 16 * alignof(Out));
      ASSERT_CUDA(transform(pitched(reinterpret_cast<const In*>(in.data()), length, count, in_pitch),
                            pitched(reinterpret_cast<Out*>(out.data()), length, count, out_pitch), scramble<Out>{}));
      for (size_t i = 0; i < length * count; ++i) {
        const Out made = scramble<Out>{}(in.get<In>(i / length * in_pitch + i % length * sizeof(In), 1));
        std::memcpy(out.mirror() + i / length * out_pitch + i % length * sizeof(Out), &made, sizeof(Out));
      }
      ASSERT_TRUE(out.matches()) << count << " rows of " << length;
    }
  }
}

TEST_F(transforms, pitched_rows_keep_their_padding) {
  check_pitched<rgb, rgb>();
  check_pitched<record<1>, record<36, 4>>();
}

TEST_F(transforms, one_crop_of_an_image_into_another_or_into_a_span) {
  array<rgb> image(40 * 30), dense(15 * 30);
  const auto left = pitched(image.data(), 15, 30, 120), right = pitched(image.data() + 20, 15, 30, 120);
  ASSERT_CUDA(transform(left, dense.all(), scramble<rgb>{}));
  ASSERT_CUDA(transform(warpmem::uniform(dense.in(), 15), right, scramble<rgb>{}));
  ASSERT_CUDA(transform(right, left, scramble<rgb>{}));
  ASSERT_CUDA(transform(left, left, scramble<rgb>{}));
  const scramble<rgb> op;
  for (size_t i = 0; i < dense.size(); ++i) {
    const size_t at = i / 15 * 40 + i % 15;
    dense.set(i, op(image.get(at)));
    image.set(at + 20, op(dense.get(i)));
    image.set(at, op(op(image.get(at + 20))));
  }
  EXPECT_TRUE(dense.matches());
  EXPECT_TRUE(image.matches());
}

struct counted {
  unsigned* calls;
  __device__ byte operator()(byte value) const {
    atomicAdd(calls, 1);
    return value;
  }
};

TEST_F(transforms, call_the_op_once_for_each_real_element) {
  array<byte> bytes(3001);
  array<unsigned> calls(std::vector<unsigned>{0});
  const auto rows = pitched(bytes.data(), 37, 50, 55);
  ASSERT_CUDA(transform(bytes.all(), bytes.all(), counted{calls.data()}));
  ASSERT_CUDA(transform(bytes.all().subspan(1), bytes.all().subspan(1), counted{calls.data()}));
  ASSERT_CUDA(transform(rows, rows, counted{calls.data()}));
  calls.set(0, 3001 + 3000 + 37 * 50);
  EXPECT_TRUE(calls.matches());
}

// Its table is large enough for a block to take several tiles, and to need more than 48 KiB.
struct staged_op {
  struct storage {
    unsigned table[12000];
  };
  const unsigned* table = nullptr;

  __device__ void stage(const cooperative_groups::thread_block& block, storage& shared) {
    for (unsigned i = block.thread_rank(); i < 256; i += block.size()) shared.table[i * 40] = i * i;
    table = shared.table;
  }
  __device__ unsigned operator()(unsigned value) const { return value ^ table[value % 256 * 40]; }
};

TEST_F(transforms, stage_an_ops_table) {
  for (const size_t count : {777, 6400001}) {
    array<unsigned> values(count, 4);
    ASSERT_CUDA(transform(values.all(), values.all(), staged_op{}));
    for (size_t i = 0; i < count; ++i) values.set(i, values.get(i) ^ (values.get(i) % 256) * (values.get(i) % 256));
    ASSERT_TRUE(values.matches());
  }
}

TEST_F(transforms, refuse_wrong_arguments_and_write_nothing) {
  using T = record<12, 4>;
  array<T> a(100), b(100);
  const scramble<T> op;
  const auto shifted = span<T>(reinterpret_cast<T*>(reinterpret_cast<char*>(b.data()) + 2), 10);
  EXPECT_INVALID(transform(a.in(), b.all().first(99), op));
  EXPECT_INVALID(transform(a.in().first(10), shifted, op));
  EXPECT_INVALID(transform(span<const T>(static_cast<T*>(nullptr), 100), b.all(), op));
  EXPECT_INVALID(transform(b.in().first(50), b.all().subspan(49, 50), op));
  EXPECT_INVALID(transform(warpmem::uniform(a.in(), 7), b.all(), op));
  EXPECT_INVALID(transform(warpmem::uniform(a.in(), 10), warpmem::uniform(b.all(), 20), op));

  array<rgb> image(120), other(120);
  const scramble<rgb> blend;
  EXPECT_INVALID(transform(pitched(image.data(), 10, 4, 29), other.all().first(40), blend));
  EXPECT_INVALID(transform(pitched(image.data(), 10, 4, SIZE_MAX / 2), other.all().first(40), blend));
  EXPECT_INVALID(transform(pitched(image.data(), 10, 4, 60), pitched(image.data() + 11, 10, 4, 60), blend));
  EXPECT_INVALID(transform(pitched(image.data(), 10, 4, 60), pitched(image.data(), 10, 4, 90), blend));
  EXPECT_INVALID(transform(image.in(), span(reinterpret_cast<record<1>*>(image.data()), 120), scramble<record<1>>{}));
  EXPECT_INVALID(transform(tuple{image.all(), other.all()}, tuple{other.all(), other.all()}, exchange{}));
  EXPECT_TRUE(b.matches() && image.matches() && other.matches());
}

}  // namespace test
