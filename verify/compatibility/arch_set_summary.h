// A file's fatbins, grouped by architecture set, and the relations between those sets that the policies use.
#pragma once

#include "verify/formats/binary.h"

namespace cuda_arch {

/// The fatbins of one file that have the same architecture set.
struct FatbinGroup {
  ArchSet targets;
  bool is_embedded = false;  ///< They are data, outside the sections that the CUDA runtime registers.
  std::vector<const Fatbin*> fatbins{};
  bool is_primary = false;
};

struct ArchSetSummary {
  std::vector<FatbinGroup> groups;
  bool has_wide_set = false;  ///< An ordinary group spans three major versions and has a baseline target.
};

/// Groups `fatbins` and marks the primary sets, which are the file's general-purpose code. If the file has wide sets,
/// the primary ones start in the oldest major version of any; otherwise they are its baseline sets. A newer-only subset
/// of a primary set is not primary. An NVIDIA library without a wide set has no primary set.
ArchSetSummary summarize_arch_sets(const std::vector<const Fatbin*>& fatbins, bool is_nvidia_library);

/// Whether `part` is `whole` without its oldest targets.
bool is_newer_only_subset(const ArchSet& part, const ArchSet& whole);
int count_major_versions(const ArchSet& targets);
bool has_suffix(const ArchSet& targets);
/// Whether every target is newer than `gpu`. False for an empty set.
bool is_for_newer_gpus(const ArchSet& targets, ComputeCapability gpu);

}  // namespace cuda_arch
