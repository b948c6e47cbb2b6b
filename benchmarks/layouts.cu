// transform between structs and planes and over pitched rows, and the in-kernel primitives.
#include "record.cuh"

namespace bench {
namespace {

namespace cg = cooperative_groups;

template <class Field>
__global__ void plain_planes(fields<Field, 3>* records, Field* planes, size_t count, bool split) {
  const size_t i = thread_index();
  if (i >= count) return;
  for (int f = 0; f < 3; ++f) {
    if (split) {
      planes[f * count + i] = records[i].at[f];
    } else {
      records[i].at[f] = planes[f * count + i];
    }
  }
}

template <class Field>
struct split_fields {
  __device__ warpmem::tuple<Field, Field, Field> operator()(fields<Field, 3> v) const {
    return {v.at[0], v.at[1], v.at[2]};
  }
};

template <class Field>
struct join_fields {
  __device__ fields<Field, 3> operator()(Field a, Field b, Field c) const { return {{a, b, c}}; }
};

template <class Field>
void plane_jobs() {
  using triple = fields<Field, 3>;
  const size_t count = settings().bytes / sizeof(triple);
  for (const bool split : {true, false}) {
    const auto records = array<triple>(split ? buffer::in : buffer::out, count);
    const auto all = array<Field>(split ? buffer::out : buffer::in, 3 * count);
    const warpmem::tuple planes{all.first(count), all.subspan(count, count), all.last(count)};
    compare("planes/" + std::to_string(sizeof(triple)) + (split ? " to planes" : " from planes"),
            2.0 * all.size_bytes(), split ? bytes_of(all) : bytes_of(records),
            {{"plain",
              [=] { plain_planes<<<blocks_for(count), 256, 0, stream()>>>(records.data(), all.data(), count, split); }},
             {"warpmem", [=] {
                check(split ? warpmem::transform(records, planes, split_fields<Field>{}, stream())
                            : warpmem::transform(planes, records, join_fields<Field>{}, stream()));
              }}});
  }
}

template <class T>
__global__ void plain_pitched(const char* in, size_t in_pitch, char* out, size_t out_pitch, unsigned length,
                              unsigned total) {
  if (thread_index() >= total) return;
  const unsigned row = static_cast<unsigned>(thread_index()) / length,
                 column = static_cast<unsigned>(thread_index()) % length;
  reinterpret_cast<T*>(out + row * out_pitch)[column] =
      blend<T>{}(T(reinterpret_cast<const T*>(in + row * in_pitch)[column]));
}

template <int Size>
void pitched_job(unsigned length, size_t in_pitch, size_t out_pitch) {
  using T = record_of<Size>;
  const size_t count = settings().bytes / std::max(in_pitch, out_pitch), total = count * length;
  char *in = buffer_start(buffer::in), *out = buffer_start(buffer::out);
  compare("pitched/" + std::to_string(length) + " x " + std::to_string(Size) + ", pitch " + std::to_string(in_pitch) +
              " to " + std::to_string(out_pitch),
          2.0 * total * Size, {out, count * out_pitch},
          {{"plain",
            [=] {
              plain_pitched<T><<<blocks_for(total), 256, 0, stream()>>>(in, in_pitch, out, out_pitch, length, total);
            }},
           {"warpmem", [=] {
              check(warpmem::transform(warpmem::pitched(reinterpret_cast<const T*>(in), length, count, in_pitch),
                                       warpmem::pitched(reinterpret_cast<T*>(out), length, count, out_pitch),
                                       blend<T>{}, stream()));
            }}});
}

template <class T>
__global__ void plain_records(span<const T> in, span<T> out) {
  if (thread_index() < in.size()) out[thread_index()] = blend<T>{}(T(in[thread_index()]));
}

template <class T>
__global__ void warp_primitives(span<const T> in, span<T> out) {
  using records = warpmem::warp_records<T>;
  __shared__ typename records::storage storage[8];
  const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  const size_t first = thread_index() - warp.thread_rank();
  if (first >= in.size()) return;
  const T value = records::load(warp, storage[warp.meta_group_rank()], in.subspan(first));
  records::store(warp, storage[warp.meta_group_rank()], out.subspan(first), blend<T>{}(value));
}

template <int Size>
void warp_job() {
  using T = record_of<Size>;
  const size_t count = settings().bytes / Size;
  const auto in = array<const T>(buffer::in, count);
  const auto out = array<T>(buffer::out, count);
  compare("warp/" + std::to_string(Size), 2.0 * in.size_bytes(), bytes_of(out),
          {{"plain", [=] { plain_records<<<blocks_for(count), 256, 0, stream()>>>(in, out); }},
           {"warpmem", [=] { warp_primitives<<<blocks_for(count), 256, 0, stream()>>>(in, out); }}});
}

const suite jobs(10, [] {
  plane_jobs<unsigned char>();
  plane_jobs<unsigned>();
  pitched_job<1>(1024, 1536, 1024);
  pitched_job<4>(256, 2048, 1536);
  pitched_job<3>(345, 1280, 1035);
  pitched_job<3>(345, 1280, 1280);
  pitched_job<1>(1025, 1536, 1100);
  pitched_job<4>(257, 2048, 2048);
  pitched_job<3>(1921, 6001, 5763);
  pitched_job<12>(1000, 12288, 12288);
  pitched_job<64>(17, 1536, 1088);
  warp_job<12>();
  warp_job<13>();
  warp_job<15>();
  warp_job<16>();
  warp_job<20>();
  warp_job<24>();
  warp_job<36>();
  warp_job<50>();
  warp_job<64>();
  warp_job<128>();
});

}  // namespace
}  // namespace bench
