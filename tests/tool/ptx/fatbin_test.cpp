#include "ptx/fatbin.hpp"

#include <gmock/gmock.h>
#include <lz4.h>
#include <zstd.h>

#include <cstring>

namespace warpmem::ptx {
namespace {

const std::string text = ".version 8.0\n" + std::string(200000, ' ') + "// the end";

template <class T>
void put(std::string& bytes, std::size_t offset, T value) {
  std::memcpy(&bytes[offset], &value, sizeof value);
}

std::string make_entry(std::uint16_t kind, std::uint32_t architecture, std::uint64_t flags) {
  std::string payload = text;
  if (flags == 0x8000) payload.resize(ZSTD_compress(payload.data(), payload.size(), text.data(), text.size(), 1));
  if (flags == 0x2000) payload.resize(LZ4_compress_default(text.data(), payload.data(), text.size(), payload.size()));
  std::string header(72, '\0');
  put(header, 0, kind);
  put<std::uint32_t>(header, 4, header.size());
  put<std::uint64_t>(header, 8, payload.size() + 3);
  put<std::uint32_t>(header, 16, payload.size());
  put(header, 28, architecture);
  put(header, 40, flags);
  put<std::uint64_t>(header, 56, text.size());
  return header + payload + std::string(3, '\0');
}

std::string make_fatbin(const std::string& entries) {
  std::string header(16, '\0');
  put(header, 0, 0xBA55ED50);
  put<std::uint16_t>(header, 6, header.size());
  put<std::uint64_t>(header, 8, entries.size());
  return header + entries;
}

std::vector<fatbin_entry> read(const std::string& bytes) { return read_fatbin(std::as_bytes(std::span(bytes))); }

TEST(fatbin, reads_each_compression) {
  for (const std::uint64_t flags : {0, 0x2000, 0x8000}) {
    EXPECT_EQ(extract_text(read(make_fatbin(make_entry(1, 90, flags))).at(0)), text) << flags;
  }
}

TEST(fatbin, chooses_the_newest_ptx_that_the_device_can_run) {
  const std::string bytes =
      make_fatbin(make_entry(1, 120, 0) + make_entry(1, 80, 0) + make_entry(2, 86, 0) + make_entry(1, 90, 0));
  const std::vector<fatbin_entry> entries = read(bytes);
  EXPECT_EQ(choose_ptx(entries, 90), &entries[3]);
  EXPECT_EQ(choose_ptx(entries, 86), &entries[1]);
  EXPECT_EQ(choose_ptx(entries, 75), nullptr);
  EXPECT_EQ(choose_cubin(entries, 89), &entries[2]);
  EXPECT_EQ(choose_cubin(entries, 80), nullptr);
  EXPECT_EQ(choose_cubin(entries, 90), nullptr);
  EXPECT_EQ(choose_ptx({entries[2]}, 90), nullptr);
}

TEST(fatbin, refuses_every_truncation) {
  const std::string bytes = make_fatbin(make_entry(1, 90, 0x8000));
  for (std::size_t size = 0; size < bytes.size(); ++size)
    EXPECT_THROW(read(bytes.substr(0, size)), fatbin_error) << size;
}

TEST(fatbin, locates_false_sizes) {
  for (const std::uint64_t flags : {0x2000, 0x8000}) {
    for (const std::size_t field : {4, 8, 16, 56}) {
      for (const std::uint32_t value : {5U, 0x3fffffffU, 0xffffffffU}) {
        std::string bytes = make_fatbin(make_entry(1, 90, flags));
        put(bytes, 16 + field, value);
        EXPECT_THAT([&] { extract_text(read(bytes).at(0)); },
                    testing::ThrowsMessage<fatbin_error>(testing::StartsWith("damaged fatbin at byte ")));
      }
    }
  }
}

}  // namespace
}  // namespace warpmem::ptx
