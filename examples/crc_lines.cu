// The CRC-32 of every line of a text file, as zlib computes it, from a table that the step stages on chip.
#include <warpmem/warpmem.cuh>

#include "support/example.cuh"

using std::uint32_t;

// [step]
struct crc_step {
  using crc_table = warpmem::table<uint32_t, 256, 1, warpmem::placement::shared>;
  using storage = crc_table::storage;

  warpmem::span<const uint32_t> entries;

  // The kernel calls this once a block, and steps with what it returns.
  __device__ auto stage(const cooperative_groups::thread_block& block, storage& shared) const {
    return [table = crc_table::stage(block, shared, entries)](uint32_t crc, unsigned char byte) {
      return table((crc ^ byte) & 0xff) ^ crc >> 8;
    };
  }
};
// [step]

struct invert {
  __device__ uint32_t operator()(uint32_t crc, size_t) const { return ~crc; }
};

__global__ void plain_crc(const unsigned char* text, const uint32_t* offsets, const uint32_t* table, uint32_t* crcs,
                          size_t lines) {
  const size_t i = support::thread_index();
  if (i >= lines) return;
  uint32_t crc = ~0u;
  for (uint32_t at = offsets[i], end = offsets[i + 1]; at < end; ++at) crc = table[(crc ^ text[at]) & 0xff] ^ crc >> 8;
  crcs[i] = ~crc;
}

uint32_t shift_eight_bits(uint32_t crc) {
  for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1) * 0xedb88320;
  return crc;
}

void crc_lines(const support::arguments& args) {
  const support::column lines = support::split_lines(support::read_file(args[0]));
  std::vector<uint32_t> entries(256), expected(lines.rows(), ~0u);
  for (uint32_t byte = 0; byte < 256; ++byte) entries[byte] = shift_eight_bits(byte);
  for (size_t r = 0; r < lines.rows(); ++r) {
    for (size_t i = 0; i < lines.length(r); ++i) expected[r] = shift_eight_bits(expected[r] ^ lines.row(r)[i]);
    expected[r] = ~expected[r];
  }

  const support::device_lines text(lines);
  const support::device_array<uint32_t> table(entries), crcs(text.rows());
  support::compare(
      "CRC-32 of each line", text.bytes_moved(), crcs, support::repeated(expected, text.times),
      [&] {
        plain_crc<<<support::blocks_for(text.rows()), 256>>>(text.values.data(), text.offsets.data(), table.data(),
                                                             crcs.data(), text.rows());
      },
      [&] {
        support::check(warpmem::fold(warpmem::ragged(text.values.span(), text.offsets.span()), ~0u,
                                     crc_step{table.span()}, invert{}, crcs.span()));
      });
  support::print_results("line %zu: %08x\n", expected);
}

int main(int argc, char** argv) { return support::run(argc, argv, 1, 1, "TEXT_FILE", crc_lines); }
