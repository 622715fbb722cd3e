#include "verify/compatibility/arch_set_summary.h"

#include <map>

namespace cuda_arch {
namespace {

constexpr int kWideSetMajorVersionCount = 3;
/// Bounds the pairwise comparison. Published files have at most a dozen primary sets.
constexpr size_t kMaxPrimarySetCount = 64;

bool is_wide(const FatbinGroup& group) {
  return !group.is_embedded && count_major_versions(group.targets) >= kWideSetMajorVersionCount &&
         !is_architecture_specific(group.targets);
}

// A statically linked library may reach older GPUs than the file's first-party code does. CV-CUDA's 64 fatbins start at
// 7.5 and have no PTX, and the 19 that it links start at 5.0 and end in PTX. So a wide set is primary too if it has
// more fatbins than the primary sets, and its different newest target shows that another build produced it.
void mark_first_party_set(ArchSetSummary& summary) {
  size_t primary_fatbin_count = 0;
  ArchSet newest_targets;
  for (const FatbinGroup& group : summary.groups) {
    if (!group.is_primary) continue;
    primary_fatbin_count += group.fatbins.size();
    insert_target(newest_targets, group.targets.back());
  }
  for (FatbinGroup& group : summary.groups) {
    if (is_wide(group) && group.fatbins.size() > primary_fatbin_count &&
        !contains_target(newest_targets, group.targets.back()))
      group.is_primary = true;
  }
}

void mark_primary_sets(ArchSetSummary& summary, bool is_nvidia_library) {
  int oldest_major_version = kFutureGpu.major_version;
  for (const FatbinGroup& group : summary.groups) {
    if (!is_wide(group)) continue;
    summary.has_wide_set = true;
    if (group.targets[0].cc.major_version < oldest_major_version)
      oldest_major_version = group.targets[0].cc.major_version;
  }
  std::vector<const ArchSet*> candidates;
  for (FatbinGroup& group : summary.groups) {
    group.is_primary = summary.has_wide_set
                           ? is_wide(group) && group.targets[0].cc.major_version == oldest_major_version
                           : !is_nvidia_library && !group.is_embedded && !has_suffix(group.targets);
    if (group.is_primary && candidates.size() < kMaxPrimarySetCount) candidates.push_back(&group.targets);
  }
  for (FatbinGroup& group : summary.groups) {
    for (const ArchSet* candidate : candidates)
      group.is_primary = group.is_primary && !is_newer_only_subset(group.targets, *candidate);
  }
  if (summary.has_wide_set && !is_nvidia_library) mark_first_party_set(summary);
}

}  // namespace

ArchSetSummary summarize_arch_sets(const std::vector<const Fatbin*>& fatbins, bool is_nvidia_library) {
  bool has_ordinary_code = false;
  for (const Fatbin* fatbin : fatbins) has_ordinary_code = has_ordinary_code || fatbin->role != FatbinRole::Embedded;
  ArchSetSummary summary;
  std::map<ArchSet, size_t> ordinary_indices;
  std::map<ArchSet, size_t> embedded_indices;
  ArchSet targets;
  for (const Fatbin* fatbin : fatbins) {
    targets.clear();
    for (const FatbinEntry& entry : fatbin->entries) insert_target(targets, entry.image);
    // In a file without ordinary code, the embedded fatbins can be primary.
    const bool is_embedded = fatbin->role == FatbinRole::Embedded && has_ordinary_code;
    const auto [entry, is_new] =
        (is_embedded ? embedded_indices : ordinary_indices).try_emplace(targets, summary.groups.size());
    if (is_new) summary.groups.push_back({targets, is_embedded});
    summary.groups[entry->second].fatbins.push_back(fatbin);
  }
  mark_primary_sets(summary, is_nvidia_library);
  if (has_ordinary_code) return summary;
  for (FatbinGroup& group : summary.groups) {
    group.is_embedded = true;
    group.is_primary = group.is_primary && summary.has_wide_set;
  }
  return summary;
}

// A narrow set may add a minor version within the major versions of a wide one, as FP8 kernels add 8.9.
bool is_newer_only_subset(const ArchSet& part, const ArchSet& whole) {
  if (whole.empty() || !is_for_newer_gpus(part, whole[0].cc)) return false;
  const bool ignore_minor_version = count_major_versions(whole) >= kWideSetMajorVersionCount &&
                                    count_major_versions(part) < kWideSetMajorVersionCount;
  for (const ArchTarget target : part) {
    bool is_found = false;
    for (const ArchTarget other : whole) {
      is_found = is_found || other.cc == target.cc ||
                 (ignore_minor_version && other.cc.major_version == target.cc.major_version);
    }
    if (!is_found) return false;
  }
  return true;
}

int count_major_versions(const ArchSet& targets) {
  int count = 0;
  for (size_t i = 0; i < targets.size(); ++i) {
    if (i == 0 || targets[i].cc.major_version != targets[i - 1].cc.major_version) ++count;
  }
  return count;
}

bool has_suffix(const ArchSet& targets) {
  for (const ArchTarget target : targets) {
    if (target.suffix != 0) return true;
  }
  return false;
}

bool is_for_newer_gpus(const ArchSet& targets, ComputeCapability gpu) {
  return !targets.empty() && targets[0].cc > gpu;
}

}  // namespace cuda_arch
