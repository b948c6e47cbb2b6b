#include "sass/image.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ptx/fatbin.hpp"
#include "ptx/module.hpp"
#include "sass/cursor.hpp"
#include "sass/embedded_ptx.hpp"
#include "sass/triton_lines.hpp"

namespace warpmem::sass {
namespace {

using enum image_error::cause;

// Its tables come last.
std::string_view whole_cubin(std::string_view bytes) {
  const auto header = read_at<Elf64_Ehdr>(bytes, 0);
  if (header.e_machine != EM_CUDA) throw image_error(damaged, "it is an ELF file for the host, and not a cubin");
  const std::uint64_t sections = std::uint64_t{header.e_shnum} * header.e_shentsize;
  const std::uint64_t segments = std::uint64_t{header.e_phnum} * header.e_phentsize;
  const char* end =
      std::max(slice(bytes, header.e_shoff, sections).end(), slice(bytes, header.e_phoff, segments).end());
  return bytes.substr(0, end - bytes.begin());
}

unsigned architecture_of(std::string_view cubin) {
  // CUDA 13's layout has the number in the flags' second byte.
  constexpr unsigned char later_abi = 0x41;
  const auto header = read_at<Elf64_Ehdr>(cubin, 0);
  return (header.e_ident[EI_OSABI] == later_abi ? header.e_flags >> 8 : header.e_flags) & 0xff;
}

device_code from_cubin(std::string_view cubin, unsigned device, std::string_view ptx) {
  const unsigned architecture = architecture_of(cubin);
  if (architecture > device) {
    throw image_error(newer_cubin,
                      fmt::format("its machine code is for sm_{}, which is newer than the device. Rebuild it "
                                  "with -arch=sm_{} -lineinfo",
                                  architecture, device));
  }
  const support::elf_file elf(cubin);
  device_code code;
  code.texts = ptx.empty() ? read_embedded_ptx(elf) : std::vector{std::string(ptx)};
  if (code.texts.empty()) {
    throw image_error(no_ptx,
                      "the cubin has machine code but no PTX, which is what warpmem runs. Rebuild it with "
                      "-lineinfo, for nvcc, ptxas, NVRTC or nvJitLink, or use the PTX that it was made from");
  }
  // From CUDA 13 on, a note has the options that ptxas was given.
  if (const support::elf_file::section* note = elf.find(".note.nv.tkinfo")) {
    code.allows_fusion = ptx::allows_fusion(elf.contents(note->index));
    code.max_registers = ptx::max_registers(elf.contents(note->index));
  }
  if (architecture / 10 == device / 10) {
    code.cubin = cubin;
  } else {
    code.foreign_architecture = architecture;
  }
  return code;
}

// For fatbins with no PTX that the device could take.
device_code from_machine_code(const std::vector<ptx::fatbin_entry>& entries, unsigned device) {
  if (const ptx::fatbin_entry* cubin = ptx::choose_any_cubin(entries, device)) {
    try {
      return from_cubin(whole_cubin(ptx::extract(*cubin)), device, {});
    } catch (const image_error& error) {
      if (error.why != no_ptx) throw;
    }
  }
  const auto newer = std::ranges::find(entries, true, &ptx::fatbin_entry::is_ptx);
  if (newer != entries.end() && ptx::choose_cubin(entries, device) == nullptr) {
    throw image_error(newer_ptx,
                      fmt::format("its PTX is for sm_{}, which is newer than the device. Rebuild it with -arch=sm_{}",
                                  newer->architecture, device));
  }
  throw image_error(no_ptx, fmt::format("the program has machine code but no PTX. Rebuild it with -arch=sm_{0}, or add "
                                        "-gencode arch=compute_{0},code=compute_{0} "
                                        "(with CMake: CMAKE_CUDA_ARCHITECTURES={0}, with no -real)",
                                        entries.empty() ? device : std::min(entries.back().architecture, device)));
}

device_code from_fatbins(const std::vector<std::span<const std::byte>>& fatbins, unsigned device) {
  device_code code;
  std::vector<ptx::fatbin_entry> all_entries;
  for (const std::span<const std::byte>& each : fatbins) {
    const std::vector<ptx::fatbin_entry> entries = ptx::read_fatbin(each);
    if (const ptx::fatbin_entry* chosen = ptx::choose_ptx(entries, device)) {
      code.texts.push_back(ptx::extract_text(*chosen));
      code.allows_fusion &= chosen->allows_fusion;
      code.max_registers = std::max(code.max_registers, chosen->max_registers);
    }
    const ptx::fatbin_entry* cubin = ptx::choose_cubin(entries, device);
    if (cubin != nullptr && &each == &fatbins.front()) code.cubin = ptx::extract(*cubin);
    all_entries.insert(all_entries.end(), entries.begin(), entries.end());
  }
  return !code.texts.empty() ? code : from_machine_code(all_entries, device);
}

device_code from_text(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    throw image_error(damaged, "it is text in UTF-16. Save it as UTF-8");
  }
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  text = text.substr(0, text.find('\0'));
  if (text.find(".version") == std::string_view::npos) {
    throw image_error(damaged, "it is neither PTX, a cubin nor a fatbin");
  }
  device_code code;
  std::string& plain = code.texts.emplace_back();
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i, 2) != "\r\n") plain += text[i] == '\r' ? '\n' : text[i];
  }
  return code;
}

void check_declarations(const std::string& text, unsigned device) {
  const ptx::module declarations(text);
  if (declarations.architecture() <= device) return;
  throw image_error(newer_ptx, fmt::format("its PTX is for {}, which is newer than the device. Rebuild it for sm_{}",
                                           declarations.target(), device));
}

template <class Read>
device_code naming_damage(const Read& read) {
  try {
    return read();
  } catch (const ptx::fatbin_error& error) {
    throw image_error(damaged, error.what());
  } catch (const cubin_error& error) {
    throw image_error(damaged, std::string("damaged cubin: ") + error.what());
  }
}

}  // namespace

device_code read_fatbins(const std::vector<std::span<const std::byte>>& fatbins, unsigned device) {
  return naming_damage([&] { return from_fatbins(fatbins, device); });
}

device_code read_image(std::string_view bytes, unsigned device, std::string_view ptx) {
  const std::span<const std::byte> raw = std::as_bytes(std::span(bytes));
  const bool is_cubin = bytes.starts_with(ELFMAG);
  device_code code = naming_damage([&] {
    if (is_cubin) return from_cubin(whole_cubin(bytes), device, ptx);
    return ptx::starts_with_fatbin(raw) ? from_fatbins({raw}, device) : from_text(bytes);
  });
  try {
    for (std::string& text : code.texts) {
      check_declarations(text, device);
      text = with_true_lines(std::move(text));
    }
  } catch (const ptx::syntax_error& error) {
    throw is_cubin ? image_error(damaged, std::string("damaged cubin: in its ") + error.what())
                   : image_error(damaged_ptx, error.what());
  }
  return code;
}

}  // namespace warpmem::sass
