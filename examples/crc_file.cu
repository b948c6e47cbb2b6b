// The CRC-32 of a whole file, as zlib computes it. The file is one row, which `combining` lets the whole GPU share.
#include <warpmem/warpmem.cuh>

#include "crc32.cuh"
#include "support/example.cuh"

using std::uint32_t;

void crc_file(const support::arguments& args) {
  const support::bytes file = support::read_file(args[0]);
  const uint32_t expected = crc32::on_cpu(file.data(), file.size());

  support::print_device();
  const support::device_array<unsigned char> bytes(file);
  const support::device_array<size_t> offsets(std::vector<size_t>{0, file.size()});
  const support::device_array<uint32_t> entries(crc32::step_entries()), powers(crc32::combine_powers()), crc(1);
  support::compare("CRC-32 of the file", file.size(), crc, {expected}, {}, [&] {
    // [call]
    const auto row = warpmem::ragged(bytes.span(), offsets.span());
    const auto step = warpmem::combining(crc32::step{entries.span()}, 0u, crc32::combine{powers.span()});
    support::check(warpmem::fold(row, crc32::start, step, crc32::finish{}, crc.span()));
    // [call]
  });
  std::printf("%zu bytes, CRC-32 %08x\n", file.size(), expected);
}

int main(int argc, char** argv) { return support::run(argc, argv, 1, 1, "FILE", crc_file); }
