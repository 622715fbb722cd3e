// The offsets and sizes of the fields in ELF32 and ELF64 structures, named as in the ELF specification.
#pragma once

#include "verify/formats/reader.h"

namespace cuda_arch {

struct ElfFields {
  static constexpr Field ei_class{4, 1};
  static constexpr Field ei_data{5, 1};
  static constexpr Field ei_abiversion{8, 1};
  static constexpr Field e_type{16, 2};
  static constexpr Field e_machine{18, 2};
  static constexpr Field e_version{20, 4};
  static constexpr Field sh_name{0, 4};
  static constexpr Field sh_type{4, 4};
  static constexpr Field st_name{0, 4};

  /// `size` is the size of an address in bytes: 4 or 8.
  explicit ElfFields(int size) : address_size(size) {}
  Field select_field(uint64_t offset32, uint64_t offset64, int size) const {
    return {address_size == 4 ? offset32 : offset64, size};
  }

  int address_size;
  Field e_phoff = select_field(28, 32, address_size);
  Field e_shoff = select_field(32, 40, address_size);
  Field e_flags = select_field(36, 48, 4);
  Field e_phentsize = select_field(42, 54, 2);
  Field e_phnum = select_field(44, 56, 2);
  Field e_shentsize = select_field(46, 58, 2);
  Field e_shnum = select_field(48, 60, 2);
  Field e_shstrndx = select_field(50, 62, 2);

  Field p_offset = select_field(4, 8, address_size);
  Field p_filesz = select_field(16, 32, address_size);

  Field sh_flags = select_field(8, 8, address_size);
  Field sh_addr = select_field(12, 16, address_size);
  Field sh_offset = select_field(16, 24, address_size);
  Field sh_size = select_field(20, 32, address_size);
  Field sh_link = select_field(24, 40, 4);
  uint64_t section_header_size = address_size == 4 ? 40 : 64;

  Field st_value = select_field(4, 8, address_size);
  Field st_size = select_field(8, 16, address_size);
  Field st_info = select_field(12, 4, 1);
  Field st_other = select_field(13, 5, 1);
  Field st_shndx = select_field(14, 6, 2);
  uint64_t symbol_size = address_size == 4 ? 16 : 24;

  Field d_tag = select_field(0, 0, address_size);
  Field d_val = select_field(4, 8, address_size);
  uint64_t dynamic_entry_size = address_size == 4 ? 8 : 16;

  Field r_offset = select_field(0, 0, address_size);
  Field r_addend = select_field(8, 16, address_size);
  uint64_t relocation_size = address_size == 4 ? 12 : 24;
};

/// Returns the fields for the ELF class of `file`.
inline ElfFields get_elf_fields(const Reader& file) {
  return ElfFields(file.read_field(ElfFields::ei_class) == 1 ? 4 : 8);
}
/// Returns a reader for `file` that uses the byte order in its ELF header.
inline Reader apply_elf_byte_order(const Reader& file) {
  return file.read_field(ElfFields::ei_data) == 2 ? file.to_big_endian() : file;
}

}  // namespace cuda_arch
