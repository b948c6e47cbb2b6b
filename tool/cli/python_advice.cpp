#include "cli/python_advice.hpp"

namespace warpmem::cli {
namespace {

struct translation {
  std::string_view cuda, triton, numba;
};

constexpr translation translations[] = {
    {"__syncthreads()", "tl.debug_barrier()", "cuda.syncthreads()"},
    {"__syncwarp()", "tl.debug_barrier()", "cuda.syncwarp()"},
    {"__threadfence_block()", "an atomic with sem=\"acq_rel\"", "cuda.threadfence_block()"},
    {"__threadfence()", "an atomic with sem=\"acq_rel\"", "cuda.threadfence()"},
    {"as atomicAdd has and atomicAdd_block has not", "with scope=\"gpu\"", "as cuda.atomic has"},
    {"cudaMemset", "zeros", "cuda.to_device"},
    {"cudaDeviceSynchronize", "torch.cuda.synchronize", "cuda.synchronize"},
    {"cudaStreamSynchronize", "synchronize()", "synchronize()"},
    {"cudaEventRecord", "an event's record()", "an event's record()"},
    {"cudaStreamWaitEvent", "its wait()", "its wait()"},
};

}  // namespace

void word_for_python(support::hazard& found) {
  for (const support::hazard_place& place : found.places) {
    if (place.kernel.empty() || !place.at.file.ends_with(".py")) continue;
    // Only Numba mangles its kernels' names.
    const bool is_numba = place.kernel.starts_with("_Z");
    for (std::string* text : {&found.why, &found.fix}) {
      for (const translation& each : translations) {
        const std::size_t at = text->find(each.cuda);
        if (at != std::string::npos) text->replace(at, each.cuda.size(), is_numba ? each.numba : each.triton);
      }
    }
    return;
  }
}

}  // namespace warpmem::cli
