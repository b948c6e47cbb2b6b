#include "support/elf.hpp"

#include <fcntl.h>

#include <algorithm>

#include "support/files.hpp"

namespace warpmem::support {
namespace {

[[noreturn]] void throw_elf_error() { throw elf_error(elf_errmsg(-1)); }

Elf* open_in_memory(std::string_view bytes) {
  elf_version(EV_CURRENT);
  return elf_memory(const_cast<char*>(bytes.data()), bytes.size());  // it is only read
}

}  // namespace

std::optional<elf_file> elf_file::open(const std::filesystem::path& path) {
  elf_version(EV_CURRENT);
  const descriptor source(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  elf_file file(elf_begin(source.get(), ELF_C_READ_MMAP, nullptr));
  if (!file.is_64_bit_elf()) return std::nullopt;
  if (elf_cntl(file.elf_.get(), ELF_C_FDREAD) != 0) throw_elf_error();
  file.read_sections();
  return file;
}

elf_file::elf_file(std::string_view bytes) : elf_file(open_in_memory(bytes)) {
  if (!is_64_bit_elf()) throw elf_error("it is not a 64-bit ELF file");
  read_sections();
}

bool elf_file::is_64_bit_elf() const { return gelf_getclass(elf_.get()) == ELFCLASS64; }

void elf_file::read_sections() {
  GElf_Ehdr header{};
  std::size_t size = 0;
  if (gelf_getehdr(elf_.get(), &header) == nullptr || elf_rawfile(elf_.get(), &size) == nullptr) throw_elf_error();
  // libelf would take a file that is cut short for one with no sections.
  const std::uint64_t end = header.e_shoff + std::uint64_t{header.e_shnum} * header.e_shentsize;
  if (end > size) throw elf_error("it ends before byte " + std::to_string(end));

  std::size_t names = 0;
  if (elf_getshdrstrndx(elf_.get(), &names) != 0) throw_elf_error();
  for (Elf_Scn* each = nullptr; (each = elf_nextscn(elf_.get(), each)) != nullptr;) {
    section& next = sections_.emplace_back();
    if (gelf_getshdr(each, &next.header) == nullptr) throw_elf_error();
    next.index = elf_ndxscn(each);
    next.name = string_at(names, next.header.sh_name);
  }
}

Elf_Data* elf_file::data(std::size_t index) const {
  Elf_Data* found = elf_getdata(elf_getscn(elf_.get(), index), nullptr);
  if (found == nullptr) throw elf_error("section " + std::to_string(index) + " cannot be read");
  return found;
}

std::string_view elf_file::string_at(std::size_t table, std::size_t offset) const {
  const char* text = elf_strptr(elf_.get(), table, offset);
  if (text == nullptr) throw_elf_error();
  return text;
}

const elf_file::section* elf_file::find(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &section::name);
  return found != sections_.end() ? &*found : nullptr;
}

std::string_view elf_file::contents(std::size_t index) const {
  const Elf_Data* bytes = data(index);
  return {static_cast<const char*>(bytes->d_buf), bytes->d_buf != nullptr ? bytes->d_size : 0};
}

std::vector<elf_file::symbol> elf_file::symbols(std::string_view table) const {
  std::vector<symbol> result;
  const section* found = find(table);
  if (found == nullptr) return result;
  Elf_Data* entries = data(found->index);
  GElf_Sym entry{};
  for (int i = 0; gelf_getsym(entries, i, &entry) != nullptr; ++i) {
    result.push_back({string_at(found->header.sh_link, entry.st_name), entry.st_shndx, entry.st_value});
  }
  return result;
}

std::vector<elf_file::relocation> elf_file::relocations_of(std::size_t index) const {
  const std::vector<symbol> targets = symbols(".symtab");
  std::vector<relocation> result;
  const auto add = [&](std::uint64_t offset, std::uint64_t info, std::int64_t addend) {
    if (GELF_R_SYM(info) >= targets.size()) throw elf_error("a relocation's symbol is out of range");
    result.push_back({offset, targets[GELF_R_SYM(info)]});
    result.back().target.value += addend;
  };
  for (const section& each : sections_) {
    if (each.header.sh_info != index || (each.header.sh_type != SHT_REL && each.header.sh_type != SHT_RELA)) continue;
    Elf_Data* entries = data(each.index);
    // Each loop finds nothing in a section of the other type.
    GElf_Rel plain{};
    for (int i = 0; gelf_getrel(entries, i, &plain) != nullptr; ++i) add(plain.r_offset, plain.r_info, 0);
    GElf_Rela full{};
    for (int i = 0; gelf_getrela(entries, i, &full) != nullptr; ++i) add(full.r_offset, full.r_info, full.r_addend);
  }
  return result;
}

std::vector<std::string> elf_file::needed_libraries() const {
  std::vector<std::string> names;
  for (const section& each : sections_) {
    if (each.header.sh_type != SHT_DYNAMIC) continue;
    Elf_Data* entries = data(each.index);
    GElf_Dyn entry{};
    for (int i = 0; gelf_getdyn(entries, i, &entry) != nullptr; ++i) {
      if (entry.d_tag == DT_NEEDED) names.emplace_back(string_at(each.header.sh_link, entry.d_un.d_val));
    }
  }
  return names;
}

}  // namespace warpmem::support
