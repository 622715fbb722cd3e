// Cubins: ELF files for the GPU.

#include "probe/base/error.h"
#include "probe/cuda/version.h"
#include "verify/formats/elf_file.h"
#include "verify/formats/formats.h"
#include "verify/formats/payload.h"

namespace cuda_arch {
namespace {

bool has_new_abi(const Reader& cubin) { return cubin.read_field(ElfFields::ei_abiversion) >= 8; }

// CUDA 13 records the suffix `a` among the attributes of .nv.compat.
bool has_arch_specific_attribute(const ElfFile& elf) {
  const Section* section = elf.find_section(".nv.compat");
  if (section == nullptr) return false;
  constexpr Field kFormat{0, 1};
  constexpr Field kAttribute{1, 1};
  constexpr Field kByteValue{2, 1};
  constexpr Field kExtraSize{2, 2};
  constexpr uint64_t kByteFormat = 2;
  constexpr uint64_t kSizedFormat = 4;
  constexpr uint64_t kIsSpecific = 9;
  const Reader records = elf.get_section_data(*section);
  for (uint64_t offset = 0; records.contains_range(offset, 4); offset += 4) {
    const uint64_t format = records.read_field(kFormat, offset);
    if (format == kByteFormat && records.read_field(kAttribute, offset) == kIsSpecific)
      return records.read_field(kByteValue, offset) != 0;
    if (format == kSizedFormat) offset += records.read_field(kExtraSize, offset);
  }
  return false;
}

std::string read_toolkit_note(const ElfFile& elf) {
  const Section* section = elf.find_section(".note.nv.tkinfo");
  return section != nullptr ? elf.get_section_data(*section).read_at_most(0, 1024) : std::string();
}

std::optional<CudaVersion> read_cubin_toolkit_version(const Reader& cubin, const ElfFile& elf) {
  if (has_new_abi(cubin)) return parse_version_banner(read_toolkit_note(elf));
  // The old ABI stores CUDA 12.4 as 124 in e_version.
  const uint64_t version = cubin.read_field(ElfFields::e_version);
  if (version < 70 || version >= 300) return {};
  return CudaVersion{static_cast<int>(version / 10), static_cast<int>(version % 10)};
}

FatbinEntry parse_cubin_header(const Reader& cubin) {
  const uint64_t flags = cubin.read_field(get_elf_fields(cubin).e_flags);
  FatbinEntry entry;
  entry.new_abi = has_new_abi(cubin);
  entry.image.cc = from_arch_number(static_cast<int>((entry.new_abi ? flags >> 8 : flags) & 0xff));
  const bool has_arch_specific_flag = (flags & (entry.new_abi ? 0x8 : 0x800)) != 0;
  if (has_arch_specific_flag && is_suffix_supported(entry.image.cc, 'a')) entry.image.suffix = 'a';
  return entry;
}

void read_target_suffix(const ElfFile& elf, ArchTarget& image) {
  if (image.suffix == 0 && contains(read_toolkit_note(elf), str_cat({"sm_", to_arch_number(image.cc), "f"})))
    image.suffix = 'f';
  if (is_suffix_supported(image.cc, 'a') && has_arch_specific_attribute(elf)) image.suffix = 'a';
}

}  // namespace

void read_cubin(const Reader& file, const ReadContext& context) {
  const ElfFile elf(file);
  elf.check_segments();
  FatbinEntry entry = parse_cubin_header(file);
  read_target_suffix(elf, entry.image);
  add_standalone_image(file, entry, context);
}

// A cubin ends with its section header table or with its program header table.
uint64_t get_cubin_size(const Reader& bytes, uint64_t offset) {
  constexpr uint64_t kMaxTableOffset = uint64_t{1} << 32;
  const ElfFields fields(8);
  if (!bytes.contains_range(offset, kCubinHeaderBytes) ||
      bytes.read_field(ElfFields::e_machine, offset) != ElfFile::kCudaMachine)
    return 0;
  const auto read_header_field = [&](Field field) { return bytes.read_field(field, offset); };
  const uint64_t section_table_offset = read_header_field(fields.e_shoff);
  const uint64_t program_table_offset = read_header_field(fields.e_phoff);
  if (section_table_offset < kCubinHeaderBytes || section_table_offset > kMaxTableOffset ||
      program_table_offset > kMaxTableOffset)
    return 0;
  if (read_header_field(fields.e_shentsize) != fields.section_header_size ||
      read_header_field(fields.e_shstrndx) >= read_header_field(fields.e_shnum))
    return 0;
  const uint64_t section_table_end =
      section_table_offset + read_header_field(fields.e_shnum) * fields.section_header_size;
  const uint64_t program_table_end =
      program_table_offset + read_header_field(fields.e_phnum) * read_header_field(fields.e_phentsize);
  return section_table_end > program_table_end ? section_table_end : program_table_end;
}

Fatbin read_embedded_cubin(const Reader& bytes, uint64_t offset) {
  const uint64_t size = get_cubin_size(bytes, offset);
  if (size == 0 || !bytes.contains_range(offset, size)) return {};
  const Reader cubin = bytes.get_slice(offset, size, "the cubin");
  FatbinEntry entry = parse_cubin_header(cubin);
  entry.offset = offset;
  entry.stored_size = entry.decompressed_size = size;
  try {
    if (cubin.is_complete()) read_target_suffix(ElfFile(cubin), entry.image);
  } catch (const Error&) {
    // Only the ELF header is valid. That happens with the first bytes of a compressed cubin.
    return {{}, FatbinRole::Embedded, 0, offset, size};
  }
  return {{entry}, FatbinRole::Embedded, 0, offset, size};
}

PayloadInfo parse_cubin_payload(const Reader& cubin, size_t max_kernel_count) {
  constexpr int kObject = 1;
  constexpr int kFunction = 2;
  constexpr int kCudaObject = 13;
  constexpr int kEntryPoint = 0x10;
  const ElfFile elf(cubin);
  PayloadInfo info;
  info.toolkit = read_cubin_toolkit_version(cubin, elf);
  const Section* symbols = elf.find_section(ElfFile::kSymbolTable);
  if (symbols == nullptr) return info;
  const Reader table = elf.get_section_data(*symbols);
  const Reader names = elf.get_string_table(*symbols);
  for (uint64_t i = 0; i < elf.count_symbols(table) && info.kernels.size() < max_kernel_count; ++i) {
    const Symbol symbol = elf.read_symbol(table, i);
    if (symbol.section == 0 || (symbol.type != kObject && symbol.type != kFunction && symbol.type != kCudaObject))
      continue;
    const std::string name = names.read_c_string(symbol.name);
    if (symbol.type == kFunction && (symbol.other & kEntryPoint) != 0) info.kernels.push_back(name);
    // The compiler adds internal symbols to every cubin, including a link stub.
    if (!starts_with(name, ".nv.") && !starts_with(name, "__nv_reserved")) info.has_code = true;
  }
  return info;
}

}  // namespace cuda_arch
