// Every public name of release 0.1, used as its programs use it. The test is that this compiles, so lines are only
// ever added.
//
// Each header comes after those that it includes, and its names are asked for before the next can supply them.
#include <warpmem/detail/element.cuh>
using warpmem::is_bitwise_copyable;
#include <warpmem/block/placement.cuh>
using warpmem::placement;
#include <warpmem/thread/residency.cuh>
using warpmem::apply_access_property;
#include <warpmem/thread/bytes.cuh>
using warpmem::byte_permute, warpmem::byte_swap, warpmem::bytes16;
#include <warpmem/thread/span.cuh>
using warpmem::read_once, warpmem::reused, warpmem::span;
#include <warpmem/thread/load_store.cuh>
using warpmem::load, warpmem::load_l2, warpmem::load_readonly, warpmem::store;
#include <warpmem/thread/stream.cuh>
using warpmem::reader, warpmem::writer;
#include <warpmem/thread/walk.cuh>
using warpmem::piece;
#include <warpmem/warp/copy.cuh>
using warpmem::warp_copy;
#include <warpmem/warp/records.cuh>
using warpmem::warp_records;
#include <warpmem/warp/sequences.cuh>
using warpmem::warp_sequences;
#include <warpmem/block/table.cuh>
using warpmem::table;
#include <warpmem/block/tile.cuh>
using warpmem::block_tile;
#include <warpmem/device/rows.cuh>
using warpmem::as_span, warpmem::pitched, warpmem::ragged, warpmem::uniform;
#include <warpmem/device/row_states.cuh>
using warpmem::per_row;
#include <warpmem/device/interleave.cuh>
using warpmem::deinterleave, warpmem::interleave, warpmem::interleaved, warpmem::interleaved_size;
#include <warpmem/device/transform.cuh>
using warpmem::transform, warpmem::tuple;
#include <warpmem/device/move.cuh>
using warpmem::copy, warpmem::gather, warpmem::scatter;
#include <warpmem/device/sequences.cuh>
using warpmem::fold, warpmem::pieces, warpmem::transduce;
#include <warpmem/device/pin.cuh>
using warpmem::pin, warpmem::unpin;
#include <warpmem/device/l2_pin.cuh>
using warpmem::l2_pin;
#include <warpmem/device/table_owner.cuh>
using warpmem::table_owner;
#include <warpmem/kernel.cuh>
#include <warpmem/warpmem.cuh>

using cuda::std::is_same_v;

struct counted {
  __host__ __device__ counted(const counted& other) : value(other.value) {}  // NOLINT(modernize-use-equals-default)
  int value;
};
struct other_counted : counted {};

// Both ways of writing a specialisation.
template <>
struct warpmem::is_bitwise_copyable<counted> : cuda::std::true_type {};
namespace warpmem {
template <>
struct is_bitwise_copyable<other_counted> : cuda::std::true_type {};
}  // namespace warpmem

static_assert(is_bitwise_copyable<int>::value);
static_assert(is_bitwise_copyable<counted>::value);
static_assert(is_same_v<span<int>, cuda::std::span<int>> && is_same_v<tuple<int>, cuda::std::tuple<int>>);
static_assert(is_same_v<piece<4>, std::uint32_t> && is_same_v<piece<8>, std::uint64_t> &&
              is_same_v<piece<16>, bytes16>);
static_assert(sizeof(bytes16) == 16 && alignof(bytes16) == 16 && bytes16(1, 2, 3, 4)[4] == 2);
static_assert(interleaved_size<char>(17, 3) == 96 && interleaved_size<char, 1>(17, 3) == 51);
static_assert(WARPMEM_ARCH % 10 == 0);

template <placement... Places>
constexpr bool tables_keep_their_place = ((table<char, 4, 4, Places, 1024>::where == Places) && ...);
static_assert(
    tables_keep_their_place<placement::constant, placement::global, placement::texture, placement::shared,
                            placement::transposed, placement::replicated, placement::shuffle, placement::permute>);
static_assert(is_same_v<table<int, 8>, table<int, 8, 1>>);

using weights = table<int, 8, 2>;

struct negate {
  WARPMEM_HOST_DEVICE int operator()(int value) const { return -value; }
};
struct swap_two {
  WARPMEM_DEVICE tuple<int, int> operator()(int a, int b) const { return {b, a}; }
};
struct add {
  WARPMEM_DEVICE int operator()(int sum, int value) const { return sum + value; }
  WARPMEM_DEVICE int operator()(int sum, piece<4> value, int count) const { return sum + value + count; }
};
struct running_add {
  WARPMEM_DEVICE int operator()(int& sum, int value) const { return sum += value; }
};
struct mean {
  WARPMEM_DEVICE int operator()(int sum, size_t length) const { return sum / static_cast<int>(length); }
};

__global__ void in_a_kernel(span<int> in, span<int> out, span<char> bytes,
                            const __grid_constant__ weights::handle handle) {
  WARPMEM_REQUIRE(!in.empty(), "in_a_kernel", "the input is empty");
  const auto block = cooperative_groups::this_thread_block();
  const auto warp = cooperative_groups::tiled_partition<32>(block);

  bytes16 sixteen = load<bytes16>(bytes);
  sixteen.set(1, sixteen[0]);
  sixteen.words[3] = load<int>(bytes, 1) + load_l2<int>(reused(bytes), 2) + load_readonly<int>(read_once(bytes), 3);
  const uint4 vector = byte_permute(byte_swap(sixteen), byte_swap<4>(sixteen));
  store(bytes, 5, bytes16(vector));

  reader from(in);
  writer to(out);
  while (!from.empty() && !to.full()) to.put(from.next());
  to.flush();

  apply_access_property(in.data(), in.size_bytes(), cuda::access_property::persisting{});
  apply_access_property(block, in.data(), cuda::aligned_size_t<4>(4), cuda::access_property::normal{});
  warp_copy(warp, in, out);

  using records = warp_records<int>;
  __shared__ records::storage staging;
  records::store(warp, staging, out, records::load(warp, staging, in));
  records::scatter(warp, staging, out, in, records::gather(warp, staging, in, in));

  __shared__ warp_sequences<int>::storage rounds;
  const int sum = warp_sequences<int>::fold(warp, rounds, in, 0, add{});
  out[0] = warp_sequences<int, int>::transduce(warp, rounds, in, sum, running_add{}, out);

  using tile = block_tile<int, 64>;
  __shared__ tile::storage loaded, reserved;
  const span<int> made = tile::reserve(reserved, out);
  made[0] = tile::load(block, loaded, in)[0];
  tile::store(block, made, out);

  __shared__ weights::storage entries;
  out[1] = weights::stage(block, entries, in)(1) + weights::stage(block, entries, handle)(1, 1);
  out[2] = weights::stage(block, entries, handle).row(2)[1];
}

// A whole-array call must take these arguments, alone and before a stream in each of its spellings. The library's own
// tests run such calls, so their kernels are not compiled again here.
#define TAKES(call, ...)                                                        \
  static_assert(is_same_v<decltype(call(__VA_ARGS__)), cudaError_t> &&          \
                is_same_v<decltype(call(__VA_ARGS__, stream)), cudaError_t> &&  \
                is_same_v<decltype(call(__VA_ARGS__, nullptr)), cudaError_t> && \
                is_same_v<decltype(call(__VA_ARGS__, 0)), cudaError_t>)

// NOLINTBEGIN(modernize-use-nullptr): programs do write a stream as 0
cudaError_t on_the_host(std::vector<int>& container, span<int> out, cudaStream_t stream) {
  const span<const int> in = as_span(container);
  [[maybe_unused]] const auto equal = uniform(in, 4);
  [[maybe_unused]] const auto padded = pitched(out.data(), 4, 2, 32);
  [[maybe_unused]] const auto uneven = ragged(in, in);
  [[maybe_unused]] const auto woven = interleaved(out, 4, 2);
  [[maybe_unused]] const auto time_major = interleaved<1>(out, 4, 2);

  TAKES(transform, read_once(in), reused(out), negate{});
  TAKES(transform, equal, padded, negate{});
  TAKES(transform, tuple{in, in}, tuple{out, out}, swap_two{});
  TAKES(copy, in, out);
  TAKES(copy, equal, padded);
  TAKES(gather, in, in, out);
  TAKES(scatter, in, in, out);
  TAKES(interleave, equal, woven);
  TAKES(deinterleave, time_major, padded);
  TAKES(fold, uneven, 0, add{}, out);
  TAKES(fold, equal, 0, add{}, mean{}, out);
  TAKES(fold, pieces<4>(uneven), per_row(in), add{}, out);
  TAKES(fold, woven, per_row(in, out), add{}, mean{}, out);
  TAKES(transduce, uneven, 0, running_add{}, out);
  TAKES(transduce, equal, per_row(out, out), running_add{}, padded);
  TAKES(pin, in);
  TAKES(unpin, in);

  table_owner<weights> first;
  WARPMEM_TRY(first.assign(in));
  const table_owner<weights> owner = std::move(first);
  in_a_kernel<<<1, 32>>>(out, out, {}, owner.handle());

  l2_pin held, on_stream(in, stream);
  held = l2_pin(in);
  const size_t pinned = held.pinned_bytes();
  const char* reason = held.reason();
  return pinned == 0 && *reason != '\0' ? on_stream.release() : held.release();
}
// NOLINTEND(modernize-use-nullptr)
