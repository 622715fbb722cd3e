#include "verify/formats/fatbin_name.h"

#include "verify/formats/elf_file.h"

namespace cuda_arch {
namespace {

// In an unstripped file, the symbol at a fatbin's address follows the STT_FILE symbol of its source file. Returns "" if
// there is no such symbol.
std::string find_source_in_symbols(const SectionView& section_view, const Fatbin& fatbin) {
  constexpr int kSection = 3;
  constexpr int kFile = 4;
  if (section_view.elf.size() == 0) return {};
  const ElfFile elf(section_view.elf);
  const Section* symbols = elf.find_section(ElfFile::kSymbolTable);
  if (symbols == nullptr) return {};
  const Reader table = elf.get_section_data(*symbols);
  uint32_t file_name_offset = 0;
  for (uint64_t i = 0; i < elf.count_symbols(table); ++i) {
    const Symbol symbol = elf.read_symbol(table, i);
    if (symbol.type == kFile) file_name_offset = symbol.name;
    if (symbol.type == kSection || symbol.section != section_view.section_index ||
        symbol.value != section_view.address + fatbin.offset) {
      continue;
    }
    // nvcc's name for kernels.cu is tmpxft_0000131a_00000000-6_kernels.compute_90.cudafe1.cpp.
    const std::string name = elf.get_string_table(*symbols).read_c_string(file_name_offset);
    std::string_view stem = name;
    if (!remove_suffix(stem, ".cudafe1.cpp")) return ends_with(name, ".cu") ? name : std::string();
    if (remove_prefix(stem, "tmpxft_") && consume_token(stem, "_").size() + consume_token(stem, "_").size() == 0)
      return {};
    return str_cat({stem.substr(0, stem.find(".compute_")), ".cu"});
  }
  return {};
}

// Returns the qualified name at the start of a mangled symbol. Template arguments and parameters are omitted: they are
// long and rarely useful, and demanglers reject the longest symbols.
std::string demangle_kernel_name(std::string_view symbol) {
  std::string_view rest = symbol.substr(starts_with(symbol, "__nv_static") ? symbol.rfind("__Z") + 1 : 0);
  std::string name;
  const bool is_mangled = remove_prefix(rest, "_Z");
  const bool is_nested = remove_prefix(rest, "N");
  while (is_mangled && (is_nested || name.empty())) {
    remove_prefix(rest, "L");
    const size_t digit_count = rest.find_first_not_of("0123456789");
    const int size = digit_count == std::string_view::npos ? -1 : parse_int(rest.substr(0, digit_count));
    if (size <= 0 || digit_count + size > rest.size()) break;
    const std::string_view component = rest.substr(digit_count, size);
    if (!starts_with(component, "_GLOBAL__N") && !starts_with(component, "CUB_"))
      append_list_item(name, "::", {component});
    rest.remove_prefix(digit_count + size);
  }
  return name.empty() ? str_cat({symbol.substr(0, 100)}) : name.substr(0, 100);
}

}  // namespace

std::string get_recorded_source(const Binary& binary, const Fatbin& fatbin) {
  for (const FatbinEntry& entry : fatbin.entries) {
    if (entry.name_distance == 0) continue;
    std::string name =
        binary.sections[fatbin.section_index]
            .bytes.get_slice(entry.offset - entry.name_distance, entry.name_distance, "the source file name")
            .read_c_string(0);
    if (!name.empty() && name != "lto") return name;
  }
  return {};
}

std::vector<std::string> get_kernel_names(const Binary& binary, const Fatbin& fatbin, Decompressor decompress) {
  const FatbinEntry* cubin = find_smallest_entry(fatbin, ImageKind::Cubin, decompress);
  std::optional<PayloadInfo> info;
  if (cubin != nullptr) info = parse_entry_payload(binary, fatbin, *cubin, decompress);
  for (const FatbinEntry& entry : fatbin.entries) {
    if (!info) info = parse_entry_payload(binary, fatbin, entry, decompress);
  }
  binary.sections[fatbin.section_index].bytes.source().release_resources();
  if (!info) return {};
  std::vector<std::string> names;
  for (const std::string& kernel : info->kernels) {
    const std::string name = demangle_kernel_name(sanitize_for_terminal(kernel));
    bool should_list = name != "cub::detail::EmptyKernel" && name != "cub::EmptyKernel";
    for (const std::string& listed_name : names) should_list = should_list && listed_name != name;
    if (should_list) names.push_back(name);
  }
  return names;
}

std::string describe_fatbin(const Binary& binary, const Fatbin& fatbin, Decompressor decompress) {
  const SectionView& section_view = binary.sections[fatbin.section_index];
  std::string source = get_recorded_source(binary, fatbin);
  if (source.empty() && fatbin.role != FatbinRole::Embedded) source = find_source_in_symbols(section_view, fatbin);
  if (fatbin.role == FatbinRole::Linked) source = "the device link";
  if (!section_view.member.empty())
    source = source.empty() ? section_view.member : str_cat({source, " in ", section_view.member});
  const std::vector<std::string> names = get_kernel_names(binary, fatbin, decompress);
  std::string kernels;
  for (const std::string& name : names) append_list_item(kernels, ", ", {name});
  if (names.empty()) return sanitize_for_terminal(source);
  const char* label = names.size() > 1 ? "kernels " : "kernel ";
  return sanitize_for_terminal(source.empty() ? str_cat({label, kernels})
                                              : str_cat({source, " (", label, kernels, ")"}));
}

}  // namespace cuda_arch
