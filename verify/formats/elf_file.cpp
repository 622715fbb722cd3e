#include "verify/formats/elf_file.h"

namespace cuda_arch {

ElfFile::ElfFile(const Reader& file) : file_(apply_elf_byte_order(file)), fields_(get_elf_fields(file)) {
  const uint64_t elf_class = file.read_field(ElfFields::ei_class);
  if (elf_class != 1 && elf_class != 2) file.throw_corrupt({"the ELF class (", elf_class, ") is neither 1 nor 2"});
  read_sections();
  if (sections_.empty()) check_segments();
}

// Without a section header table at the end of the file, only the segments reveal a truncation.
void ElfFile::check_segments() const {
  const uint64_t size = file_.read_field(fields_.e_phentsize);
  const uint64_t count = file_.read_field(fields_.e_phnum);
  const Reader table = file_.get_slice(file_.read_field(fields_.e_phoff), size * count, "the program header table");
  if (count == 0 && sections_.empty() && !is_object())
    file_.throw_corrupt({"the ELF file has neither sections nor segments"});
  for (uint64_t i = 0; i < count; ++i) {
    file_.check_range(table.read_field(fields_.p_offset, i * size), table.read_field(fields_.p_filesz, i * size),
                      "the segment data");
  }
}

void ElfFile::read_sections() {
  constexpr uint64_t kMaxSectionCount = 2000000;
  constexpr uint64_t kExtendedIndex = 0xffff;
  const uint64_t table_offset = file_.read_field(fields_.e_shoff);
  const uint64_t size = file_.read_field(fields_.e_shentsize);
  uint64_t count = file_.read_field(fields_.e_shnum);
  uint64_t names_index = file_.read_field(fields_.e_shstrndx);
  if (table_offset == 0) return;
  if (size < fields_.section_header_size)
    file_.throw_corrupt(
        {"e_shentsize (", size, ") is less than the size of a section header (", fields_.section_header_size, ")"});
  if (count != 0) file_.check_range(table_offset, size * count, "the section header table");
  // Values that are too large for the ELF header are stored in the first section header.
  const Reader first_header = file_.get_slice(table_offset, size, "the first section header");
  if (count == 0) count = first_header.read_field(fields_.sh_size);
  if (names_index == kExtendedIndex) names_index = first_header.read_field(fields_.sh_link);
  if (count > kMaxSectionCount)
    file_.throw_corrupt({"the section count (", count, ") exceeds the limit (", kMaxSectionCount, ")"});
  if (names_index >= count)
    file_.throw_corrupt({"e_shstrndx (", names_index, ") is not less than the section count (", count, ")"});
  const Reader headers = file_.get_slice(table_offset, size * count, "the section header table");
  std::vector<uint64_t> name_offsets;
  for (uint64_t offset = 0; offset < headers.size(); offset += size) {
    name_offsets.push_back(headers.read_field(ElfFields::sh_name, offset));
    Section section;
    section.type = static_cast<uint32_t>(headers.read_field(ElfFields::sh_type, offset));
    section.flags = headers.read_field(fields_.sh_flags, offset);
    section.address = headers.read_field(fields_.sh_addr, offset);
    section.offset = headers.read_field(fields_.sh_offset, offset);
    section.size = headers.read_field(fields_.sh_size, offset);
    section.link = static_cast<uint32_t>(headers.read_field(fields_.sh_link, offset));
    sections_.push_back(section);
  }
  if (sections_[names_index].type != kStringTable)
    file_.throw_corrupt({"e_shstrndx (", names_index, ") is not the index of a string table"});
  const Reader names = get_section_data(sections_[names_index]);
  has_section_names_ = names.is_complete();
  // The names that the parsers search for are short, whereas the names of C++ sections can be very long.
  constexpr size_t kMaxNameBytes = 32;
  for (size_t i = 0; i < sections_.size(); ++i) {
    const std::string name = names.read_at_most(name_offsets[i], kMaxNameBytes);
    sections_[i].name = name.substr(0, name.find('\0'));
  }
}

const Section* ElfFile::find_section(std::string_view name) const {
  for (const Section& section : sections_) {
    if (section.name == name && section.type != kNoBits) return &section;
  }
  return nullptr;
}

const Section* ElfFile::find_section(SectionType type) const {
  for (const Section& section : sections_) {
    if (section.type == type) return &section;
  }
  return nullptr;
}

Reader ElfFile::get_section_data(const Section& section) const {
  return file_.get_slice(section.offset, section.size, "the section data");
}

Reader ElfFile::get_string_table(const Section& section) const {
  if (section.link >= sections_.size())
    file_.throw_corrupt({"sh_link (", section.link, ") is not less than the section count (", sections_.size(), ")"});
  const Section& strings = sections_[section.link];
  return strings.type == kNoBits ? file_.get_empty_slice() : get_section_data(strings);
}

Symbol ElfFile::read_symbol(const Reader& table, uint64_t index) const {
  constexpr uint64_t kTypeMask = 15;
  const uint64_t offset = index * fields_.symbol_size;
  Symbol symbol;
  symbol.name = static_cast<uint32_t>(table.read_field(ElfFields::st_name, offset));
  symbol.type = static_cast<int>(table.read_field(fields_.st_info, offset) & kTypeMask);
  symbol.other = static_cast<int>(table.read_field(fields_.st_other, offset));
  symbol.section = static_cast<uint32_t>(table.read_field(fields_.st_shndx, offset));
  symbol.value = table.read_field(fields_.st_value, offset);
  symbol.size = table.read_field(fields_.st_size, offset);
  return symbol;
}

}  // namespace cuda_arch
