// Reads 64-bit ELF files: programs, shared libraries and cubins.
#pragma once

#include <gelf.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace warpmem::support {

// what() says what is wrong with the file, and does not name it.
class elf_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Any member may throw elf_error. The views that it gives live as long as the object.
class elf_file {
 public:
  struct section {
    std::size_t index = 0;
    std::string_view name;
    GElf_Shdr header{};
  };
  struct symbol {
    std::string_view name;
    std::size_t section = 0;  // SHN_UNDEF for one that is imported
    std::uint64_t value = 0;
  };
  struct relocation {
    std::uint64_t offset = 0;
    symbol target;  // with the addend in its value
  };

  // Nothing for a file of another kind, such as a script.
  static std::optional<elf_file> open(const std::filesystem::path& path);
  // `bytes` must outlive the object.
  explicit elf_file(std::string_view bytes);

  [[nodiscard]] const std::vector<section>& sections() const { return sections_; }
  // Null if there is none.
  [[nodiscard]] const section* find(std::string_view name) const;
  [[nodiscard]] std::string_view contents(std::size_t index) const;

  // The entries of the section .symtab or .dynsym, if there is one.
  [[nodiscard]] std::vector<symbol> symbols(std::string_view table) const;
  [[nodiscard]] std::vector<relocation> relocations_of(std::size_t index) const;
  [[nodiscard]] std::vector<std::string> needed_libraries() const;

 private:
  explicit elf_file(Elf* opened) : elf_(opened, elf_end) {}

  [[nodiscard]] bool is_64_bit_elf() const;
  void read_sections();
  [[nodiscard]] Elf_Data* data(std::size_t index) const;
  [[nodiscard]] std::string_view string_at(std::size_t table, std::size_t offset) const;

  std::unique_ptr<Elf, int (*)(Elf*)> elf_;
  std::vector<section> sections_;
};

}  // namespace warpmem::support
