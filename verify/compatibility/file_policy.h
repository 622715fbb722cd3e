// The three compatibility policies: which incompatible fatbins make a file fail. See docs/verdicts.md.
#pragma once

#include "probe/cuda/gpu.h"
#include "verify/compatibility/arch_set_summary.h"
#include "verify/compatibility/code_evidence.h"
#include "verify/compatibility/verdict.h"

namespace cuda_arch {

enum class Policy {
  Strict,     ///< For first-party code in the link check. No fatbin is exempt.
  Local,      ///< For a file that no published distribution owns. An incompatible fatbin may be a stale object.
  Published,  ///< For a file of a published distribution. NVIDIA's libraries get it in place of `Local`.
};

/// The best status of any fatbin of one group.
struct GroupStatus {
  bool is_compatible = false;
  bool has_cubin = false;
};

/// Decides the exemptions of one file on one GPU.
class ExemptionRules {
 public:
  /// `statuses` has one item for each group of `summary`.
  ExemptionRules(Policy policy, const NvidiaFile* nvidia, const ArchSetSummary& summary,
                 const std::vector<GroupStatus>& statuses, ComputeCapability gpu, CodeEvidence& evidence);

  /// Returns `Exemption::None` if `fatbin`, a member of `group` that has `status`, makes the file fail.
  Exemption find_exemption(const FatbinGroup& group, const Fatbin& fatbin, FatbinStatus status) const;

 private:
  bool is_selected_data(const FatbinGroup& group) const;
  bool is_subset_of_compatible_set(const FatbinGroup& group) const;
  bool has_replacement(const FatbinGroup& group, const Fatbin& fatbin) const;
  bool is_exempt_under_local(const FatbinGroup& group, const Fatbin& fatbin) const;
  Exemption select_label(const FatbinGroup& group) const;

  Policy policy_;
  const NvidiaFile* nvidia_;
  ComputeCapability gpu_;
  CodeEvidence& evidence_;
  std::vector<const FatbinGroup*> compatible_groups_;
  bool has_compatible_cubin_ = false;
  bool has_compatible_data_ = false;
  int embedded_group_count_ = 0;
};

/// Whether PyTorch installs `library` and never calls it on `gpu`.
bool is_torch_extra(const NvidiaFile* library, const Gpu& gpu);

}  // namespace cuda_arch
