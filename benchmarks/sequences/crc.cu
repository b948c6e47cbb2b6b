// The CRC-32 of one row by `combining`, beside nvCOMP where that is installed.
#ifdef WARPMEM_HAS_NVCOMP
#include <nvcomp/crc32.h>
#endif

#include <warpmem/warpmem.cuh>

#include "crc32.cuh"
#include "sequences/columns.cuh"

namespace bench {
namespace {

// The reference steps over parts bit by bit, and then one thread combines them.
constexpr size_t part_bytes = size_t{1} << 16;

__global__ void step_parts(span<const byte> values, span<unsigned> parts) {
  const size_t part = thread_index();
  if (part >= parts.size()) return;
  unsigned crc = 0;
  for (const byte value : values.subspan(part * part_bytes, part_bytes)) crc = crc32::bitwise_step(crc, value);
  parts[part] = crc;
}

__global__ void combine_parts(span<const unsigned> parts, crc32::combine combine, unsigned* result) {
  unsigned crc = crc32::start;
  for (const unsigned part : parts) crc = combine(crc, part, part_bytes);
  *result = ~crc;
}

#ifdef WARPMEM_HAS_NVCOMP
void check_nvcomp(nvcompStatus_t status) {
  if (status != nvcompSuccess) throw std::runtime_error("nvCOMP failed with status " + std::to_string(status));
}

contender nvcomp_peer(span<const byte> values, unsigned* result) {
  const auto starts = std::make_shared<support::device_array<const void*>>(std::vector<const void*>{values.data()});
  const auto sizes = std::make_shared<support::device_array<size_t>>(std::vector<size_t>{values.size()});
  nvcompBatchedCRC32Opts_t options{nvcompCRC32, {}, {}};
  check_nvcomp(nvcompBatchedCRC32GetHeuristicConf(sizes->data(), 1, &options.kernel_conf, values.size(), stream()));
  return {"nvCOMP", [=] {
            check_nvcomp(nvcompBatchedCRC32Async(starts->data(), sizes->data(), 1, result, options,
                                                 nvcompCRC32OnlySegment, nullptr, stream()));
          }};
}
#endif

const suite jobs(sequence_suites + 4, [] {
  const std::string name = named("stream", "CRC-32").fold;
  if (!wanted(name)) return;
  const auto values = array<const byte>(buffer::in, settings().bytes / part_bytes * part_bytes);
  const auto parts = array<unsigned>(buffer::extra, values.size() / part_bytes);
  const auto result = array<unsigned>(buffer::out, 1);
  const support::device_array<unsigned> entries(crc32::step_entries()), powers(crc32::combine_powers());
  const crc32::combine combine{powers.span()};

  const auto reference = [&] {
    step_parts<<<blocks_for(parts.size()), 256, 0, stream()>>>(values, parts);
    combine_parts<<<1, 1, 0, stream()>>>(parts, combine, result.data());
  };
  const auto step = warpmem::combining(crc32::step{entries.span()}, 0u, combine);
  const auto library =
      with_scratch(warpmem::fold, warpmem::uniform(values, values.size()), crc32::start, step, crc32::finish{}, result);
  std::vector<contender> contenders{{"", reference}};
#ifdef WARPMEM_HAS_NVCOMP
  contenders.push_back(nvcomp_peer(values, result.data()));
#endif
  contenders.push_back({"warpmem", library});
  compare(name, values.size(), bytes_of(result), contenders);
});

}  // namespace
}  // namespace bench
