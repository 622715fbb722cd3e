// The sections and symbols of an ELF32 or ELF64 file in either byte order: a host binary or a cubin.
#pragma once

#include <vector>

#include "verify/formats/elf_fields.h"

namespace cuda_arch {

struct Section {
  std::string name;
  uint32_t type = 0;
  uint64_t flags = 0;
  uint64_t address = 0;
  uint64_t offset = 0;
  uint64_t size = 0;
  uint32_t link = 0;
};

struct Symbol {
  uint32_t name = 0;  ///< An offset in the symbol table's string table.
  int type = 0;
  int other = 0;
  uint32_t section = 0;
  uint64_t value = 0;
  uint64_t size = 0;
};

class ElfFile {
 public:
  enum SectionType : uint32_t {
    kProgramBits = 1,
    kSymbolTable = 2,
    kStringTable = 3,
    kRelocations = 4,
    kDynamic = 6,
    kNoBits = 8
  };
  static constexpr uint32_t kX86Machine = 62;
  static constexpr uint32_t kArmMachine = 183;
  static constexpr uint32_t kCudaMachine = 190;

  explicit ElfFile(const Reader& file);

  const ElfFields& fields() const { return fields_; }
  bool is_object() const { return file_.read_field(ElfFields::e_type) == 1; }
  bool is_executable() const { return file_.read_field(ElfFields::e_type) == 2 || find_section(".interp") != nullptr; }
  uint32_t get_machine() const { return static_cast<uint32_t>(file_.read_field(ElfFields::e_machine)); }
  const std::vector<Section>& sections() const { return sections_; }
  /// False if there is no section header table, or if a streamed file's section names were not retained.
  bool has_section_names() const { return has_section_names_; }
  /// Both overloads return the first match, or null. A search by name skips SHT_NOBITS sections.
  const Section* find_section(std::string_view name) const;
  const Section* find_section(SectionType type) const;

  /// Throws if a segment exceeds the file size.
  void check_segments() const;

  /// Returns a reader for `section` that uses the file's byte order.
  Reader get_section_data(const Section& section) const;
  /// Returns the string table that `section`, a symbol table or a dynamic section, links to.
  Reader get_string_table(const Section& section) const;
  uint64_t count_symbols(const Reader& table) const { return table.size() / fields_.symbol_size; }
  Symbol read_symbol(const Reader& table, uint64_t index) const;

 private:
  void read_sections();

  Reader file_;
  ElfFields fields_;
  bool has_section_names_ = false;
  std::vector<Section> sections_;
};

}  // namespace cuda_arch
