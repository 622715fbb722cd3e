#include "verify/compatibility/file_policy.h"

namespace cuda_arch {
namespace {

/// Bounds the pairwise comparison of groups. cuBLASLt has 26 architecture sets.
constexpr size_t kMaxCompatibleGroupCount = 256;

// Whether `whole` has a target for the oldest GPU of `part`.
bool covers_oldest_target(const ArchSet& whole, const ArchSet& part) {
  for (const ArchTarget target : whole) {
    if (!part.empty() && target.cc == part[0].cc) return true;
  }
  return false;
}

}  // namespace

ExemptionRules::ExemptionRules(Policy policy, const NvidiaFile* nvidia, const ArchSetSummary& summary,
                               const std::vector<GroupStatus>& statuses, ComputeCapability gpu, CodeEvidence& evidence)
    : policy_(policy == Policy::Local && nvidia != nullptr ? Policy::Published : policy),
      nvidia_(nvidia),
      gpu_(gpu),
      evidence_(evidence) {
  for (size_t i = 0; i < statuses.size(); ++i) {
    const FatbinGroup& group = summary.groups[i];
    if (statuses[i].is_compatible && compatible_groups_.size() < kMaxCompatibleGroupCount)
      compatible_groups_.push_back(&group);
    has_compatible_cubin_ = has_compatible_cubin_ || statuses[i].has_cubin;
    has_compatible_data_ = has_compatible_data_ || (statuses[i].is_compatible && group.is_embedded);
    if (group.is_embedded) ++embedded_group_count_;
  }
}

// A program that embeds only one architecture set, for an older GPU, has no other image to select.
bool ExemptionRules::is_selected_data(const FatbinGroup& group) const {
  return group.is_embedded && (embedded_group_count_ > 1 || is_for_newer_gpus(group.targets, gpu_));
}

bool ExemptionRules::is_subset_of_compatible_set(const FatbinGroup& group) const {
  if (!is_for_newer_gpus(group.targets, gpu_)) return false;
  for (const FatbinGroup* other : compatible_groups_) {
    if (!other->is_embedded && is_newer_only_subset(group.targets, other->targets)) return true;
  }
  return false;
}

// Whether compatible fatbins have the kernels of `fatbin`.
//
// A project that splits a kernel by generation usually changes a constant too: vLLM instantiates Marlin with 2 pipeline
// stages for sm_75 and with 4 from sm_80 on. A stale object beside other instantiations of its template looks the same,
// so template constants are ignored only where the architecture sets show a deliberate split: some code of the file
// targets both GPUs, and the replacement omits the older one.
bool ExemptionRules::has_replacement(const FatbinGroup& group, const Fatbin& fatbin) const {
  std::vector<const FatbinGroup*> complementary_groups;
  for (const FatbinGroup* other : compatible_groups_) {
    if (!covers_oldest_target(other->targets, group.targets)) complementary_groups.push_back(other);
  }
  const bool is_split = !complementary_groups.empty() && complementary_groups.size() < compatible_groups_.size();
  // Where the kernel names cannot be read, the architecture sets are the only evidence.
  if (is_split && evidence_.has_kernels(complementary_groups, fatbin, KernelMatch::IgnoreConstants) != Answer::No)
    return true;
  return evidence_.has_kernels(compatible_groups_, fatbin, KernelMatch::Exact) == Answer::Yes;
}

bool ExemptionRules::is_exempt_under_local(const FatbinGroup& group, const Fatbin& fatbin) const {
  if (is_architecture_specific(group.targets) || is_selected_data(group)) return true;
  if (!group.is_primary && is_subset_of_compatible_set(group)) return true;
  // The program loads embedded data by its address, so a registered fatbin cannot replace it. The fatbins of a
  // statically linked NVIDIA library cannot be told from first-party ones.
  return (!group.is_embedded && has_replacement(group, fatbin)) ||
         (!group.is_primary && evidence_.links_nvidia_library());
}

Exemption ExemptionRules::select_label(const FatbinGroup& group) const {
  if (nvidia_ != nullptr) return Exemption::NvidiaLibrary;
  if (group.is_embedded) return Exemption::Data;
  if (is_subset_of_compatible_set(group)) return Exemption::NewerGpus;
  return has_suffix(group.targets) ? Exemption::Suffixed : Exemption::PerGeneration;
}

Exemption ExemptionRules::find_exemption(const FatbinGroup& group, const Fatbin& fatbin, FatbinStatus status) const {
  const bool is_below_minimum = nvidia_ != nullptr && nvidia_->minimum && gpu_ < *nvidia_->minimum;
  if (policy_ == Policy::Strict || compatible_groups_.empty() || is_below_minimum) return Exemption::None;
  bool is_exempt = false;
  if (status == FatbinStatus::Missing) {
    is_exempt = policy_ == Policy::Published ? !group.is_primary : is_exempt_under_local(group, fatbin);
  } else if (status == FatbinStatus::NewPtx) {
    // NVIDIA supports its libraries on every driver of their major version.
    is_exempt = nvidia_ != nullptr ? has_compatible_cubin_ || (is_selected_data(group) && has_compatible_data_)
                                   : is_selected_data(group) && (has_compatible_cubin_ || has_compatible_data_);
  }
  return is_exempt ? select_label(group) : Exemption::None;
}

bool is_torch_extra(const NvidiaFile* library, const Gpu& gpu) {
  constexpr ComputeCapability kOldestCallingGpu{8, 0};
  return library != nullptr && library->kind == NvidiaKind::TorchExtra && gpu.cc < kOldestCallingGpu;
}

}  // namespace cuda_arch
