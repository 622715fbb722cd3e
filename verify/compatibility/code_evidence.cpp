#include "verify/compatibility/code_evidence.h"

#include "verify/formats/elf_file.h"

namespace cuda_arch {
namespace {

constexpr const char* kStaticLibraryMarkers[] = {
#include "probe/data/nvidia_markers.inc"
};

// Removes the value of each integer literal from a mangled name: "Li4E" becomes "LiE". No mangled name starts with the
// prefix that marks the result.
std::string remove_template_constants(std::string_view name) {
  std::string result = "#";
  for (size_t i = 0; i < name.size(); ++i) {
    result += name[i];
    if (i == 0 || name[i - 1] != 'L' || !is_letter(name[i])) continue;
    const size_t end = name.find_first_not_of("n0123456789", i + 1);
    if (end != std::string_view::npos && name[end] == 'E') i = end - 1;
  }
  return result;
}

bool contains_static_library_marker(const Reader& data) {
  constexpr size_t kChunkBytes = size_t{1} << 20;
  constexpr size_t kOverlapBytes = 64;
  for (uint64_t offset = 0; offset < data.size(); offset += kChunkBytes) {
    const std::string chunk = data.read_at_most(offset, kChunkBytes + kOverlapBytes);
    for (const char* marker : kStaticLibraryMarkers) {
      if (contains(chunk, marker)) return true;
    }
  }
  return false;
}

}  // namespace

const CodeEvidence::KernelSet& CodeEvidence::get_group_kernels(const FatbinGroup& group) {
  const auto [entry, is_new] = group_kernels_.try_emplace(&group);
  KernelSet& kernels = entry->second;
  for (size_t i = 0; is_new && i < group.fatbins.size(); ++i) {
    const std::optional<std::vector<std::string>> names = list_all_kernels(binary_, *group.fatbins[i], decompress_);
    kernels.is_complete = kernels.is_complete && names;
    for (const std::string& name : names.value_or(std::vector<std::string>())) {
      kernels.names.insert(name);
      kernels.names.insert(remove_template_constants(name));
    }
  }
  return kernels;
}

Answer CodeEvidence::has_kernels(const std::vector<const FatbinGroup*>& groups, const Fatbin& fatbin,
                                 KernelMatch match) {
  const std::optional<std::vector<std::string>> names = list_all_kernels(binary_, fatbin, decompress_);
  if (!names) return Answer::Unknown;
  Answer answer = names->empty() ? Answer::No : Answer::Yes;
  for (const std::string& name : *names) {
    const std::string key = match == KernelMatch::Exact ? name : remove_template_constants(name);
    bool is_found = false;
    bool is_complete = true;
    for (size_t i = 0; i < groups.size() && !is_found; ++i) {
      const KernelSet& kernels = get_group_kernels(*groups[i]);
      is_found = kernels.names.count(key) != 0;
      is_complete = is_complete && kernels.is_complete;
    }
    if (!is_found && is_complete) return Answer::No;
    if (!is_found) answer = Answer::Unknown;
  }
  return answer;
}

bool CodeEvidence::links_nvidia_library() {
  if (links_nvidia_library_) return *links_nvidia_library_;
  // The fatbins of a linked file are all in one ELF file. Those of a static library are in its members.
  bool is_found = false;
  if (!binary_.sections.empty() && binary_.sections[0].member.empty() && binary_.sections[0].elf.size() != 0) {
    const ElfFile elf(binary_.sections[0].elf);
    const Section* data = elf.find_section(".rodata");
    is_found = data != nullptr && contains_static_library_marker(elf.get_section_data(*data));
  }
  return links_nvidia_library_.emplace(is_found);
}

}  // namespace cuda_arch
