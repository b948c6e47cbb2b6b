// Records of any size, and the job of transforming them.
#pragma once

#include <cub/device/device_transform.cuh>

#include "record.cuh"

namespace bench {

template <class In, class Out>
__global__ void plain_transform(span<const In> in, span<Out> out) {
  if (thread_index() < in.size()) out[thread_index()] = blend<Out>{}(In(in[thread_index()]));
}

template <class In, class Out = In>
void transform_job(const std::string& job, size_t bytes, size_t in_offset = 0, size_t out_offset = 0) {
  const size_t count = bytes / std::max(sizeof(In), sizeof(Out));
  const auto in = array<const In>(buffer::in, count, in_offset);
  const auto out = array<Out>(buffer::out, count, out_offset);
  const bool small = bytes < settings().bytes;
  if (!wanted(job)) return;
  const auto peer = [=] {
    return cub::DeviceTransform::Transform(in.data(), out.data(), count, blend<Out>{}, stream());
  };
  std::vector<contender> contenders{
      {"plain", [=] { plain_transform<<<blocks_for(count), 256, 0, stream()>>>(in, out); }}};
  // CUB cannot launch at some sizes, such as 191 bytes.
  if (peer() == cudaSuccess) {
    contenders.push_back({"CUB", [=] { check(peer()); }});
  } else {
    cudaGetLastError();
    std::printf("%s: CUB failed to launch, and is left out\n", job.c_str());
  }
  contenders.push_back({"warpmem", [=] { check(warpmem::transform(in, out, blend<Out>{}, stream())); }});
  compare(job, in.size_bytes() + out.size_bytes(), bytes_of(out), contenders, small ? "" : "bytes", small);
}

template <int... Sizes>
void size_jobs(const std::string& group) {
  (transform_job<record_of<Sizes>>(group + "/" + std::to_string(Sizes), settings().bytes), ...);
}

}  // namespace bench
