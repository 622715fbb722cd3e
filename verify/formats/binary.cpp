#include "verify/formats/binary.h"

#include "probe/base/file.h"
#include "verify/formats/formats.h"
#include "verify/formats/nvidia.h"

namespace cuda_arch {

FileFormat detect_format(std::string_view head) {
  if (starts_with(head, "\177ELF")) return FileFormat::Elf;
  if (starts_with(head, "!<arch>\n") || starts_with(head, "!<thin>\n")) return FileFormat::Archive;
  if (starts_with(head, kFatbinMagic.substr(0, 4))) return FileFormat::Fatbin;
  if (is_coff(head)) return FileFormat::Coff;
  if (is_ptx(head)) return FileFormat::Ptx;
  // Mach-O, WebAssembly, LLVM bitcode, and linker scripts that are named like libraries.
  for (const std::string_view magic :
       {std::string_view("\xCF\xFA\xED\xFE"), std::string_view("\xCE\xFA\xED\xFE"),
        std::string_view("\xCA\xFE\xBA\xBE"), std::string_view("\0asm", 4), std::string_view("BC\xC0\xDE"),
        std::string_view("/*"), std::string_view("INPUT"), std::string_view("GROUP"),
        std::string_view("OUTPUT_FORMAT")}) {
    if (starts_with(head, magic)) return FileFormat::Foreign;
  }
  return FileFormat::Unknown;
}

void read_detected_format(const Reader& file, const ReadContext& context) {
  switch (detect_format(file.read_at_most(0, kFormatDetectionBytes))) {
    case FileFormat::Elf:
      return read_elf(file, context);
    case FileFormat::Archive:
      return read_archive(file, context);
    case FileFormat::Coff:
      return read_coff(file, context);
    case FileFormat::Ptx:
      return read_ptx(file, context);
    case FileFormat::Fatbin:
      context.binary.standalone = context.archive_depth == 0;
      return read_fatbins({file, "", context.member}, FatbinRole::Ordinary, context.binary);
    case FileFormat::Foreign:
    case FileFormat::Unknown:
      return;
  }
}

void add_standalone_image(const Reader& file, FatbinEntry entry, const ReadContext& context) {
  Binary& binary = context.binary;
  entry.stored_size = entry.decompressed_size = file.size();
  binary.standalone = context.archive_depth == 0;
  binary.fatbins.push_back({{entry}, FatbinRole::Ordinary, binary.sections.size(), 0, file.size()});
  binary.sections.push_back({file, "", context.member});
}

Binary read_binary(const Reader& file, std::string_view name, ReadDepth depth, const std::string* directory,
                   MemberStore* store) {
  Binary binary;
  binary.nvidia = find_nvidia_file(name);
  ReadContext context{binary, depth, directory};
  context.store = store;
  read_detected_format(file, context);
  return binary;
}

Binary read_binary_file(const std::string& path, ReadDepth depth) {
  const std::string directory = get_parent_directory(path) + "/";
  return read_binary(Reader::from_file(path), get_base_name(path), depth, &directory);
}

DynamicDependencies read_dynamic_dependencies(const Reader& file) {
  const std::string head = file.read_at_most(0, 4);
  if (starts_with(head, "MZ")) return read_coff_dependencies(file);
  return detect_format(head) == FileFormat::Elf ? read_elf_dependencies(file) : DynamicDependencies();
}

std::string format_platform(Host host) {
  if (host.processor == Host::Unknown) return {};
  return str_cat({host.windows ? "windows-" : "linux-", host.processor == Host::X86_64 ? "x86_64" : "aarch64"});
}

ArchSet get_fatbin_targets(const Fatbin& fatbin) {
  ArchSet targets;
  for (const FatbinEntry& entry : fatbin.entries) insert_target(targets, entry.image);
  return targets;
}

}  // namespace cuda_arch
