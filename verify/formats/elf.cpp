// ELF executables, shared libraries and objects.

#include "probe/cuda/version.h"
#include "verify/formats/elf_file.h"
#include "verify/formats/formats.h"
#include "verify/formats/nvidia.h"
#include "verify/formats/payload.h"
#include "verify/formats/ptx_text.h"

namespace cuda_arch {
namespace {

DynamicDependencies read_dynamic_section(const ElfFile& elf) {
  enum Tag : uint64_t { kEnd = 0, kNeeded = 1, kSoname = 14, kRpath = 15, kRunpath = 29 };
  constexpr uint64_t kMaxTableBytes = 65536;
  DynamicDependencies dependencies;
  dependencies.machine = elf.get_machine();
  const Section* dynamic = elf.find_section(ElfFile::kDynamic);
  if (dynamic == nullptr) return dependencies;
  const Reader table = elf.get_section_data(*dynamic);
  if (!table.is_complete()) return dependencies;
  const Reader names = elf.get_string_table(*dynamic);
  const ElfFields& fields = elf.fields();
  for (uint64_t offset = 0; table.contains_range(offset, fields.dynamic_entry_size) && offset < kMaxTableBytes;
       offset += fields.dynamic_entry_size) {
    const uint64_t tag = table.read_field(fields.d_tag, offset);
    const auto read_string_value = [&] { return names.read_c_string(table.read_field(fields.d_val, offset)); };
    if (tag == kEnd) break;
    if (tag == kNeeded) dependencies.libraries.push_back(read_string_value());
    if (tag == kSoname) dependencies.soname = read_string_value();
    if (tag == kRpath) dependencies.rpath = read_string_value();
    if (tag == kRunpath) dependencies.runpath = read_string_value();
  }
  return dependencies;
}

void apply_dependencies(const DynamicDependencies& dependencies, Binary& binary) {
  if (binary.nvidia == nullptr) binary.nvidia = find_nvidia_file(dependencies.soname);
  for (const std::string& name : dependencies.libraries) {
    const size_t version = name.find(".so.");
    if (starts_with(name, "libcudart") && version != std::string_view::npos) {
      binary.runtime = parse_cuda_version(std::string_view(name).substr(version + 4));
    }
  }
}

// Some linkers write a pointer as zero and store its value in a relocation. Returns 0 if `address` has no relocation.
uint64_t find_relocation_addend(const ElfFile& elf, uint64_t address) {
  const Section* relocations = elf.find_section(".rela.dyn");
  if (relocations == nullptr) return 0;
  const Reader table = elf.get_section_data(*relocations);
  const ElfFields& fields = elf.fields();
  for (uint64_t offset = 0; table.contains_range(offset, fields.relocation_size); offset += fields.relocation_size) {
    if (table.read_field(fields.r_offset, offset) == address) return table.read_field(fields.r_addend, offset);
  }
  return 0;
}

void mark_elf_device_links(const ElfFile& elf, size_t first_index, Binary& binary) {
  const Section* segment = elf.find_section(".nvFatBinSegment");
  if (segment == nullptr || (!elf.is_object() && elf.find_section("__nv_relfatbin") == nullptr)) return;
  const Reader records = elf.get_section_data(*segment);
  constexpr int kMaxSearchCount = 16;
  int search_count = 0;
  mark_device_link_outputs(records, first_index, binary, [&](uint64_t offset) -> uint64_t {
    if (elf.is_object()) return 0;
    const uint64_t pointer = records.read_uint(offset, elf.fields().address_size);
    return pointer != 0 || ++search_count > kMaxSearchCount ? pointer
                                                            : find_relocation_addend(elf, segment->address + offset);
  });
}

bool is_fatbin_section(const Section& section) {
  return section.name == ".nv_fatbin" || section.name == "__nv_relfatbin";
}

bool is_data_section(const Section& section) {
  constexpr uint64_t kAllocFlag = 2;
  constexpr uint64_t kExecutableFlag = 4;
  return section.type == ElfFile::kProgramBits && (section.flags & (kAllocFlag | kExecutableFlag)) == kAllocFlag &&
         !is_fatbin_section(section) &&
         !is_one_of(section.name, ".eh_frame .eh_frame_hdr .gcc_except_table .got .got.plt");
}

bool has_large_image(const Binary& binary, size_t first_index) {
  for (size_t i = first_index; i < binary.fatbins.size(); ++i) {
    for (const FatbinEntry& entry : binary.fatbins[i].entries) {
      if (entry.decompressed_size > kMaxStubBytes) return true;
    }
  }
  return false;
}

}  // namespace

DynamicDependencies read_elf_dependencies(const Reader& file) { return read_dynamic_section(ElfFile(file)); }

void read_elf(const Reader& file, const ReadContext& context) {
  const ElfFile elf(file);
  if (elf.get_machine() == ElfFile::kCudaMachine) return read_cubin(file, context);
  Binary& binary = context.binary;
  if (elf.get_machine() == ElfFile::kX86Machine) binary.host.processor = Host::X86_64;
  if (elf.get_machine() == ElfFile::kArmMachine) binary.host.processor = Host::Aarch64;
  binary.is_executable = context.archive_depth == 0 && elf.is_executable();
  const std::vector<Section>& sections = elf.sections();
  if (!elf.has_section_names()) {
    return scan_for_fatbins({file, "", context.member}, FatbinRole::Ordinary, binary);
  }
  apply_dependencies(read_dynamic_section(elf), binary);

  const size_t first_index = binary.fatbins.size();
  uint64_t remaining_bytes = file.size();
  const auto make_section_view = [&](size_t index) -> SectionView {
    const Section& section = sections[index];
    const Reader bytes = file.get_slice(section.offset, section.size, "the section data");
    if (section.size > remaining_bytes)
      file.throw_corrupt({"sections overlap: their total size exceeds the file size (", file.size(), ")"});
    remaining_bytes -= section.size;
    return {bytes, section.name, context.member, file, section.address, index};
  };
  for (size_t i = 0; i < sections.size(); ++i) {
    if (!is_fatbin_section(sections[i]) || sections[i].type == ElfFile::kNoBits) continue;
    read_fatbins(make_section_view(i),
                 sections[i].name == ".nv_fatbin" ? FatbinRole::Ordinary : FatbinRole::Relocatable, binary);
  }
  if (elf.find_section(".nvFatBinSegmentAlt") != nullptr) remove_empty_tile_fatbins(first_index, binary);
  mark_elf_device_links(elf, first_index, binary);
  if (binary.nvidia != nullptr && context.depth == ReadDepth::Verdict && has_large_image(binary, first_index)) return;
  // In a file that has fatbins, PTX text is a sample or input to a compiler.
  EmbeddedPtxReader ptx_reader(file);
  const bool search_ptx = binary.fatbins.size() == first_index;
  for (size_t i = 0; i < sections.size(); ++i) {
    if (is_data_section(sections[i]))
      scan_for_fatbins(make_section_view(i), FatbinRole::Embedded, binary, search_ptx ? &ptx_reader : nullptr);
  }
}

}  // namespace cuda_arch
