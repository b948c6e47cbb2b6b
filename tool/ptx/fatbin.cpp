#include "ptx/fatbin.hpp"

#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <memory>

namespace warpmem::ptx {
namespace {

constexpr std::uint32_t magic = 0xBA55ED50;
constexpr std::size_t min_entry_header = 64;
constexpr std::uint64_t max_plain_size = std::uint64_t{1} << 30;
constexpr std::uint64_t lz4_flag = 0x2000, zstd_flag = 0x8000, specific_flag = 0x100000;

template <class T>
T field(std::span<const std::byte> bytes, std::size_t offset) {
  if (offset > bytes.size() || sizeof(T) > bytes.size() - offset) throw fatbin_error(offset, "it is cut short");
  T value;
  std::memcpy(&value, &bytes[offset], sizeof value);
  return value;
}

// Grows with the data, so that a false size in the header costs no memory.
std::string inflate_zstd(const fatbin_entry& entry) {
  const std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  ZSTD_inBuffer in{entry.payload.data(), entry.payload.size(), 0};
  std::string text;
  for (std::size_t used = 0;;) {
    text.resize(std::max<std::size_t>(2 * used, 1 << 16));
    ZSTD_outBuffer out{text.data(), text.size(), used};
    const std::size_t left = ZSTD_decompressStream(context.get(), &out, &in);
    if (ZSTD_isError(left) != 0) throw fatbin_error(entry.offset, std::string("zstd: ") + ZSTD_getErrorName(left));
    used = out.pos;
    if (left == 0 || used > entry.plain_size) return text.substr(0, used);
    if (used < text.size()) throw fatbin_error(entry.offset, "the compressed PTX is cut short");
  }
}

std::string inflate_lz4(const fatbin_entry& entry) {
  constexpr std::uint64_t best_ratio = 255;
  if (entry.payload.size() > max_plain_size) throw fatbin_error(entry.offset, "the PTX is larger than 1 GiB");
  std::string text(std::min(entry.plain_size, best_ratio * entry.payload.size()), '\0');
  const int size = LZ4_decompress_safe(reinterpret_cast<const char*>(entry.payload.data()), text.data(),
                                       static_cast<int>(entry.payload.size()), static_cast<int>(text.size()));
  if (size < 0) throw fatbin_error(entry.offset, "the LZ4 data is malformed");
  text.resize(size);
  return text;
}

const fatbin_entry* newest(const std::vector<fatbin_entry>& entries, bool fatbin_entry::* is_wanted, unsigned lowest,
                           unsigned highest) {
  const fatbin_entry* best = nullptr;
  for (const fatbin_entry& each : entries) {
    if (!(each.*is_wanted) || each.architecture < lowest || each.architecture > highest) continue;
    const auto rank = [](const fatbin_entry& entry) { return std::pair(entry.architecture, entry.is_specific); };
    if (best == nullptr || rank(each) > rank(*best)) best = &each;
  }
  return best;
}

}  // namespace

bool allows_fusion(std::string_view options) { return options.find("-fmad false") == std::string_view::npos; }

unsigned max_registers(std::string_view options) {
  // A space or an equals sign follows it.
  constexpr std::string_view name = "-maxrregcount";
  unsigned value = 0;
  const std::size_t at = options.find(name);
  if (at != std::string_view::npos && at + name.size() < options.size()) {
    std::from_chars(options.data() + at + name.size() + 1, options.data() + options.size(), value);
  }
  return value;
}

bool starts_with_fatbin(std::span<const std::byte> bytes) {
  return bytes.size() >= sizeof magic && field<std::uint32_t>(bytes, 0) == magic;
}

std::vector<fatbin_entry> read_fatbin(std::span<const std::byte> bytes) {
  if (field<std::uint32_t>(bytes, 0) != magic) throw fatbin_error(0, "the magic number is wrong");
  std::size_t offset = field<std::uint16_t>(bytes, 6);
  const auto body_size = field<std::uint64_t>(bytes, 8);
  if (offset < 16 || offset > bytes.size() || body_size > bytes.size() - offset) {
    throw fatbin_error(6, "its size is past the end of the data");
  }
  bytes = bytes.first(offset + body_size);

  std::vector<fatbin_entry> entries;
  while (offset < bytes.size()) {
    const std::size_t header_size = field<std::uint32_t>(bytes, offset + 4);
    const auto padded_size = field<std::uint64_t>(bytes, offset + 8);
    const std::size_t left = bytes.size() - offset;
    if (header_size < min_entry_header || header_size > left || padded_size > left - header_size) {
      throw fatbin_error(offset, "an entry's size is wrong");
    }
    fatbin_entry entry;
    entry.offset = offset;
    entry.is_ptx = field<std::uint16_t>(bytes, offset) == 1;
    entry.is_cubin = field<std::uint16_t>(bytes, offset) == 2;
    entry.architecture = field<std::uint32_t>(bytes, offset + 28);
    entry.payload = bytes.subspan(offset + header_size, padded_size);
    entry.plain_size = padded_size;
    // The options for ptxas follow the header's fixed part.
    const std::string_view header(reinterpret_cast<const char*>(&bytes[offset]), header_size);
    entry.allows_fusion = allows_fusion(header);
    entry.max_registers = max_registers(header);
    const auto flags = field<std::uint64_t>(bytes, offset + 40);
    entry.is_specific = (flags & specific_flag) != 0;
    if ((flags & (lz4_flag | zstd_flag)) != 0) {
      const auto compressed_size = field<std::uint32_t>(bytes, offset + 16);
      if (compressed_size > padded_size) throw fatbin_error(offset + 16, "the compressed size is past the entry's end");
      entry.method = (flags & zstd_flag) != 0 ? fatbin_entry::compression::zstd : fatbin_entry::compression::lz4;
      entry.payload = entry.payload.first(compressed_size);
      entry.plain_size = field<std::uint64_t>(bytes, offset + 56);
    }
    entries.push_back(entry);
    offset += header_size + padded_size;
  }
  return entries;
}

std::string extract(const fatbin_entry& entry) {
  if (entry.plain_size > max_plain_size) throw fatbin_error(entry.offset, "the PTX is larger than 1 GiB");
  std::string text = entry.method == fatbin_entry::compression::zstd ? inflate_zstd(entry)
                     : entry.method == fatbin_entry::compression::lz4
                         ? inflate_lz4(entry)
                         : std::string(reinterpret_cast<const char*>(entry.payload.data()), entry.payload.size());
  if (text.size() != entry.plain_size) throw fatbin_error(entry.offset, "the PTX is not of the size that is stated");
  return text;
}

std::string extract_text(const fatbin_entry& entry) {
  std::string text = extract(entry);
  text.erase(text.find_last_not_of('\0') + 1);
  return text;
}

const fatbin_entry* choose_ptx(const std::vector<fatbin_entry>& entries, unsigned architecture) {
  return newest(entries, &fatbin_entry::is_ptx, 0, architecture);
}

const fatbin_entry* choose_cubin(const std::vector<fatbin_entry>& entries, unsigned architecture) {
  return newest(entries, &fatbin_entry::is_cubin, architecture / 10 * 10, architecture);
}

const fatbin_entry* choose_any_cubin(const std::vector<fatbin_entry>& entries, unsigned architecture) {
  return newest(entries, &fatbin_entry::is_cubin, 0, architecture);
}

}  // namespace warpmem::ptx
