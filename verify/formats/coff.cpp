// Windows executables and DLLs (PE), and objects (COFF, with or without /bigobj).

#include "verify/formats/formats.h"
#include "verify/formats/ptx_text.h"

namespace cuda_arch {
namespace {

constexpr uint64_t kSectionHeaderBytes = 40;
constexpr std::string_view kBigObjectMagic{"\0\0\xFF\xFF\x02\0", 6};

constexpr Field kPeOffset{60, 4};

// The file header, which in a PE file follows a signature, and the optional header after it.
constexpr uint64_t kPeSignatureBytes = 4;
constexpr uint64_t kFileHeaderBytes = 20;
constexpr Field kMachine{0, 2};
constexpr uint64_t kCoffX86 = 0x8664;
constexpr uint64_t kCoffArm = 0xAA64;
constexpr Field kSectionCount{2, 2};
constexpr Field kSymbolsOffset{8, 4};
constexpr Field kSymbolCount{12, 4};
constexpr Field kOptionalSize{16, 2};
constexpr Field kOptionalMagic{20, 2};
constexpr Field kImageBase64{44, 8};
constexpr Field kImageBase32{48, 4};
constexpr Field kDirectoryCount64{128, 4};
constexpr Field kDirectoryCount32{112, 4};
constexpr uint64_t kSymbolBytes = 18;

// The header of an object that was compiled with /bigobj.
constexpr uint64_t kBigHeaderBytes = 56;
constexpr Field kBigSectionCount{44, 4};
constexpr Field kBigSymbolsOffset{48, 4};
constexpr Field kBigSymbolCount{52, 4};
constexpr uint64_t kBigSymbolBytes = 20;

// A section header.
constexpr Field kVirtualSize{8, 4};
constexpr Field kVirtualAddress{12, 4};
constexpr Field kRawSize{16, 4};
constexpr Field kRawOffset{20, 4};
constexpr Field kCharacteristics{36, 4};

struct CoffLayout {
  uint64_t section_table_offset = 0;
  uint64_t section_count = 0;
  uint64_t string_table_offset = 0;  ///< 0 if there is no string table.
  uint64_t image_base = 0;           ///< The preferred load address of a PE file.
  int pointer_size = 8;
  bool is_object = true;
  uint64_t machine = 0;
};

CoffLayout read_coff_layout(const Reader& file) {
  if (starts_with(file.read_at_most(0, 6), kBigObjectMagic)) {
    return {kBigHeaderBytes, file.read_field(kBigSectionCount),
            file.read_field(kBigSymbolsOffset) + kBigSymbolBytes * file.read_field(kBigSymbolCount)};
  }
  CoffLayout layout;
  uint64_t header = 0;
  if (file.read_at_most(0, 2) == "MZ") {
    constexpr uint64_t kMagic64 = 0x20b;
    header = file.read_field(kPeOffset) + kPeSignatureBytes;
    const bool is_64_bit = file.read_field(kOptionalMagic, header) == kMagic64;
    layout.is_object = false;
    layout.pointer_size = is_64_bit ? 8 : 4;
    layout.image_base = file.read_field(is_64_bit ? kImageBase64 : kImageBase32, header);
  }
  layout.machine = file.read_field(kMachine, header);
  layout.section_count = file.read_field(kSectionCount, header);
  layout.section_table_offset = header + kFileHeaderBytes + file.read_field(kOptionalSize, header);
  const uint64_t symbols = file.read_field(kSymbolsOffset, header);
  if (symbols != 0) layout.string_table_offset = symbols + kSymbolBytes * file.read_field(kSymbolCount, header);
  return layout;
}

// Linkers truncate section names to eight bytes: .nv_fatb, __nv_rel, .nvFatBi.
std::string read_coff_section_name(const Reader& file, const Reader& header, const CoffLayout& layout) {
  const std::string name = header.get_slice(0, 8, "the section name").read_c_string(0);
  const int offset =
      starts_with(name, "/") && layout.string_table_offset != 0 ? parse_int(std::string_view(name).substr(1)) : -1;
  return offset >= 0 ? file.read_c_string(layout.string_table_offset + offset).substr(0, 32) : name;
}

// Returns the bytes from the relative virtual `address` to the end of its section. Empty if no section contains it.
Reader get_slice_at_address(const Reader& file, const CoffLayout& layout, uint64_t address) {
  for (uint64_t i = 0; i < layout.section_count; ++i) {
    const Reader header = file.get_slice(layout.section_table_offset + i * kSectionHeaderBytes, kSectionHeaderBytes,
                                         "the section header");
    const uint64_t start = header.read_field(kVirtualAddress);
    const uint64_t size = header.read_field(kRawSize);
    if (address < start || address - start >= size) continue;
    return file.get_slice(header.read_field(kRawOffset) + address - start, size - (address - start),
                          "the section data");
  }
  return file.get_empty_slice();
}

}  // namespace

DynamicDependencies read_coff_dependencies(const Reader& file) {
  struct ImportTable {
    uint64_t directory_index;  ///< The index among the data directories.
    uint64_t entry_size;
    uint64_t name_offset;  ///< The offset in an entry of the address of the DLL's name.
  };
  constexpr ImportTable kImports{1, 20, 12};
  constexpr ImportTable kDelayedImports{13, 32, 4};
  const CoffLayout layout = read_coff_layout(file);
  const uint64_t header = file.read_field(kPeOffset) + kPeSignatureBytes;
  const Field count = layout.pointer_size == 8 ? kDirectoryCount64 : kDirectoryCount32;
  const uint64_t directories = header + count.offset + count.size;
  DynamicDependencies dependencies;
  dependencies.machine = static_cast<uint32_t>(file.read_field(kMachine, header));
  dependencies.windows = true;
  for (const ImportTable& table : {kImports, kDelayedImports}) {
    if (table.directory_index >= file.read_field(count, header)) continue;
    const Reader entries = get_slice_at_address(file, layout, file.read_u32(directories + 8 * table.directory_index));
    for (uint64_t offset = 0;
         entries.contains_range(offset, table.entry_size) && entries.read_u32(offset + table.name_offset) != 0;
         offset += table.entry_size) {
      dependencies.libraries.push_back(
          get_slice_at_address(file, layout, entries.read_u32(offset + table.name_offset)).read_c_string(0));
    }
  }
  return dependencies;
}

bool is_coff(std::string_view head) {
  if (head.size() < kFileHeaderBytes) return false;
  const Reader header = Reader::from_bytes(str_cat({head}), "");
  if (starts_with(head, "MZ"))
    return header.contains_range(kPeOffset.offset, kPeOffset.size) &&
           header.read_at_most(header.read_field(kPeOffset), 4) == std::string_view("PE\0\0", 4);
  if (starts_with(head, kBigObjectMagic)) return header.read_at_most(12, 4) == "\xC7\xA1\xBA\xD1";
  // An object has no magic other than its machine type, so the first section name must be plausible too.
  const bool is_known_machine = header.read_field(kMachine) == kCoffX86 || header.read_field(kMachine) == kCoffArm;
  return is_known_machine && header.read_field(kSectionCount) != 0 && header.read_field(kOptionalSize) == 0 &&
         (head.size() == kFileHeaderBytes || contains("./_", head.substr(kFileHeaderBytes, 1)));
}

void read_coff(const Reader& file, const ReadContext& context) {
  constexpr uint32_t kInitializedData = 0x40;
  const CoffLayout layout = read_coff_layout(file);
  const Reader table =
      file.get_slice(layout.section_table_offset, layout.section_count * kSectionHeaderBytes, "the section table");
  if (layout.is_object && layout.string_table_offset != 0)
    file.check_range(layout.string_table_offset, file.read_u32(layout.string_table_offset), "the string table");
  Binary& binary = context.binary;
  const size_t first_index = binary.fatbins.size();
  binary.host.windows = true;
  if (layout.machine == kCoffX86) binary.host.processor = Host::X86_64;
  if (layout.machine == kCoffArm) binary.host.processor = Host::Aarch64;
  std::vector<SectionView> data_sections;
  bool has_tiles = !layout.is_object;  // Assumed for a PE file, whose section names are truncated.
  Reader segment = file.get_empty_slice();
  bool may_have_device_link = layout.is_object;
  uint64_t remaining_bytes = file.size();
  for (uint64_t offset = 0; offset < table.size(); offset += kSectionHeaderBytes) {
    const Reader header = table.get_slice(offset, kSectionHeaderBytes, "the section header");
    if (header.read_field(kRawOffset) == 0) continue;
    Reader bytes = file.get_slice(header.read_field(kRawOffset), header.read_field(kRawSize), "the section data");
    if (bytes.size() > remaining_bytes)
      file.throw_corrupt({"sections overlap: their total size exceeds the file size (", file.size(), ")"});
    remaining_bytes -= bytes.size();
    if (!layout.is_object && header.read_field(kVirtualSize) != 0 && header.read_field(kVirtualSize) < bytes.size())
      bytes = bytes.get_slice(0, header.read_field(kVirtualSize), "the section data");
    SectionView section_view{bytes,
                             read_coff_section_name(file, header, layout),
                             context.member,
                             {},
                             layout.image_base + header.read_field(kVirtualAddress)};
    section_view.incremental = !layout.is_object;
    if (starts_with(section_view.section, ".nv_fatb")) {
      read_fatbins(section_view, FatbinRole::Ordinary, binary);
    } else if (starts_with(section_view.section, "__nv_rel")) {
      read_fatbins(section_view, FatbinRole::Relocatable, binary);
      may_have_device_link = true;
    } else if (section_view.section == ".nvFatBinSegmentAlt") {
      has_tiles = true;
    } else if (starts_with(section_view.section, ".nvFatBi")) {
      segment = bytes;
    } else if ((header.read_field(kCharacteristics) & kInitializedData) != 0 &&
               !starts_with(section_view.section, ".debug")) {
      data_sections.push_back(section_view);
    }
  }
  if (has_tiles) remove_empty_tile_fatbins(first_index, binary);
  EmbeddedPtxReader ptx_reader(file);
  const bool search_ptx = binary.fatbins.size() == first_index;
  for (const SectionView& section_view : data_sections)
    scan_for_fatbins(section_view, FatbinRole::Embedded, binary, search_ptx ? &ptx_reader : nullptr);
  if (!may_have_device_link) return;
  mark_device_link_outputs(segment, first_index, binary, [&](uint64_t offset) {
    return layout.is_object ? 0 : segment.read_uint(offset, layout.pointer_size);
  });
}

}  // namespace cuda_arch
