#include "cli/elf.hpp"

#include <elf.h>

#include <cstring>
#include <fstream>

#include "cli/common.hpp"

namespace warpmem::cli {
namespace {

class elf_file {
 public:
  explicit elf_file(const std::filesystem::path& path)
      : path_(path), in_(path, std::ios::binary), size_(std::filesystem::file_size(path)) {}

  bool is_elf() {
    if (!in_ || size_ < EI_NIDENT) return false;
    const std::vector<char> start = read<char>(0, EI_NIDENT);
    return std::memcmp(start.data(), ELFMAG, SELFMAG) == 0 && start[EI_CLASS] == ELFCLASS64;
  }

  template <class T>
  std::vector<T> read(std::uint64_t offset, std::uint64_t bytes) {
    if (offset > size_ || bytes > size_ - offset) fail("it ends before byte " + std::to_string(offset + bytes));
    std::vector<T> result(bytes / sizeof(T));
    in_.seekg(static_cast<std::streamoff>(offset));
    in_.read(reinterpret_cast<char*>(result.data()), static_cast<std::streamsize>(result.size() * sizeof(T)));
    return result;
  }

  template <class T>
  std::vector<T> read(const Elf64_Shdr& section) {
    return read<T>(section.sh_offset, section.sh_size);
  }

  [[noreturn]] void fail(const std::string& problem) const {
    throw failure(path_.string() + " is damaged: " + problem);
  }

 private:
  std::filesystem::path path_;
  std::ifstream in_;
  std::uint64_t size_;
};

std::string string_at(const std::vector<char>& table, std::uint64_t offset) {
  return offset < table.size() ? std::string(&table[offset], strnlen(&table[offset], table.size() - offset)) : "";
}

}  // namespace

std::optional<elf_summary> read_elf(const std::filesystem::path& path) {
  elf_file file(path);
  if (!file.is_elf()) return std::nullopt;
  const Elf64_Ehdr header = file.read<Elf64_Ehdr>(0, sizeof header).front();
  const auto sections = file.read<Elf64_Shdr>(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  if (sections.empty()) return std::nullopt;
  const auto strings_of = [&](std::size_t index) {
    if (index >= sections.size()) file.fail("a section's index is out of range");
    return file.read<char>(sections[index]);
  };

  elf_summary summary;
  const std::vector<char> section_names = strings_of(header.e_shstrndx);
  for (const Elf64_Shdr& section : sections) {
    summary.has_device_code |= string_at(section_names, section.sh_name) == ".nv_fatbin";
    if (section.sh_type != SHT_DYNAMIC) continue;
    const std::vector<char> strings = strings_of(section.sh_link);
    for (const Elf64_Dyn& entry : file.read<Elf64_Dyn>(section)) {
      if (entry.d_tag == DT_NEEDED) summary.needed_libraries.push_back(string_at(strings, entry.d_un.d_val));
    }
    summary.imports_runtime =
        std::string_view(strings.data(), strings.size()).find("__cudaRegisterFatBinary") != std::string::npos;
  }
  return summary;
}

}  // namespace warpmem::cli
