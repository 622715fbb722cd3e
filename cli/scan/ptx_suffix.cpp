#include "cli/scan/ptx_suffix.h"

#include <map>
#include <tuple>

namespace cuda_arch {
namespace {

// The compute capability, the PTX version and the fatbin's entry count. Entries with equal keys came from the same
// tool.
using PtxGroupKey = std::tuple<ComputeCapability, std::optional<PtxVersion>, size_t>;

struct PtxGroup {
  std::vector<FatbinEntry*> entries;
  const Fatbin* sample_fatbin = nullptr;
  const FatbinEntry* sample = nullptr;  ///< The smallest entry whose payload is available.
};

bool is_better_sample(const FatbinEntry& entry, const PtxGroup& group, const Reader& section_bytes) {
  constexpr uint64_t kMaxSampleBytes = uint64_t{1} << 20;
  const uint64_t limit = group.sample != nullptr ? group.sample->decompressed_size : kMaxSampleBytes;
  return entry.decompressed_size < limit && entry.group_size == 0 &&
         section_bytes.get_slice(entry.offset, entry.stored_size, "an image").is_complete();
}

}  // namespace

void correct_ptx_suffixes(Binary& binary, Decompressor decompress) {
  // NVIDIA's libraries are all built by nvcc, and their PTX is large.
  if (binary.nvidia != nullptr) return;
  std::map<PtxGroupKey, PtxGroup> groups;
  for (Fatbin& fatbin : binary.fatbins) {
    for (FatbinEntry& entry : fatbin.entries) {
      const ArchTarget image = entry.image;
      // The target of PTX outside a fatbin already comes from its text.
      if (entry.offset == fatbin.offset) continue;
      if (image.kind != ImageKind::Ptx || image.suffix != 0 || !is_suffix_supported(image.cc, 'a')) continue;
      PtxGroup& group = groups[{image.cc, entry.ptx_version, fatbin.entries.size()}];
      group.entries.push_back(&entry);
      if (!is_better_sample(entry, group, binary.sections[fatbin.section_index].bytes)) continue;
      group.sample_fatbin = &fatbin;
      group.sample = &entry;
    }
  }
  for (const auto& [key, group] : groups) {
    if (group.sample == nullptr) continue;
    if (const auto payload = parse_entry_payload(binary, *group.sample_fatbin, *group.sample, decompress)) {
      for (FatbinEntry* entry : group.entries) entry->image.suffix = payload->suffix;
    }
  }
}

}  // namespace cuda_arch
