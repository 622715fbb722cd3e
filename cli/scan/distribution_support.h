// The GPUs that whole distributions support, and the support that a release has dropped.
#pragma once

#include "cli/scan/file_report.h"

namespace cuda_arch {

struct GpuSupport {
  ComputeCapability cc;
  Verdict verdict = Verdict::Runs;
  GpuRequirements requirements{};
  size_t index = 0;  ///< The GPU's index in the request, and its bit in a `GpuMask`.
  size_t compatible_fatbin_count = 0;
  size_t missing_fatbin_count = 0;
};
inline bool is_supported(const GpuSupport& gpu) { return is_usable(gpu.verdict); }
/// Returns the oldest sufficient driver branch, such as "R580". Without a requirement, that is the oldest known branch.
std::string format_driver_branch(const GpuSupport& gpu);

/// Describes a distribution, or one file that no distribution owns.
struct DistributionSupport {
  std::string name;
  std::string key;  ///< The normalized name without a version, which matches one release to the next.
  std::string platform;
  std::vector<GpuSupport> gpus;
  std::string local_version{};  ///< "cu126" for version 2.9.0+cu126.
  std::string wheel_tags{};     ///< The end of its wheel's file name: "cp312-cp312-win_amd64.whl".
  KernelSupport kernels{};
};

/// `file_reports` must come from a scan with `ScanRequest::requirements`.
std::vector<DistributionSupport> summarize_support(const FileReports& file_reports, const Gpus& gpus);
/// Returns a sentence for each distribution, GPU, kernel or driver that `baseline` supports and `current` does not.
std::vector<std::string> find_support_losses(const std::vector<DistributionSupport>& baseline,
                                             const std::vector<DistributionSupport>& current);

}  // namespace cuda_arch
