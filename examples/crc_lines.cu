// The CRC-32 of every line of a text file, as zlib computes it, from a table that the step stages on chip.
#include <warpmem/warpmem.cuh>

#include "crc32.cuh"
#include "support/example.cuh"

using std::uint32_t;

__global__ void plain_crc(const unsigned char* text, const uint32_t* offsets, const uint32_t* table, uint32_t* crcs,
                          size_t lines) {
  const size_t i = support::thread_index();
  if (i >= lines) return;
  uint32_t crc = ~0u;
  for (uint32_t at = offsets[i], end = offsets[i + 1]; at < end; ++at) crc = table[(crc ^ text[at]) & 0xff] ^ crc >> 8;
  crcs[i] = ~crc;
}

void crc_lines(const support::arguments& args) {
  const support::column lines = support::split_lines(support::read_file(args[0]));
  std::vector<uint32_t> expected(lines.rows());
  for (size_t r = 0; r < lines.rows(); ++r) expected[r] = crc32::on_cpu(lines.row(r), lines.length(r));

  const support::device_lines text(lines);
  const support::device_array<uint32_t> table(crc32::step_entries()), crcs(text.rows());
  support::compare(
      "CRC-32 of each line", text.bytes_moved(), crcs, support::repeated(expected, text.times),
      [&] {
        plain_crc<<<support::blocks_for(text.rows()), 256>>>(text.values.data(), text.offsets.data(), table.data(),
                                                             crcs.data(), text.rows());
      },
      [&] {
        support::check(warpmem::fold(warpmem::ragged(text.values.span(), text.offsets.span()), crc32::start,
                                     crc32::step{table.span()}, crc32::finish{}, crcs.span()));
      });
  support::print_results("line %zu: %08x\n", expected);
}

int main(int argc, char** argv) { return support::run(argc, argv, 1, 1, "TEXT_FILE", crc_lines); }
