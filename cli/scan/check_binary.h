// Converts a parsed binary to its FileReport.
#pragma once

#include "cli/scan/file_report.h"

namespace cuda_arch {

struct ScanRequest {
  Gpus gpus;                  ///< The GPUs to check against. If empty, the fatbins are listed instead.
  bool requirements = false;  ///< Compute `GpuRequirements`, and omit the details that only fixes need.
  bool list_kernels = false;  ///< Compute `FileReport::kernel_support`, which decompresses an image of every fatbin.
  bool follow_dependencies = false;  ///< Also check the shared libraries that the named files need.
  /// If empty, the policy follows from the distribution that owns each file.
  std::optional<Policy> policy{};
  HostCheck host_check = HostCheck::On;
};
inline ReadDepth get_read_depth(const ScanRequest& request) {
  return request.gpus.empty() ? ReadDepth::Everything : ReadDepth::Verdict;
}

/// Whether the user named a file, or the scan found it.
enum class FileOrigin { ByName, Discovered };

/// Appends a report if `binary` contains GPU code. Throws `Error` if it is corrupt. NVIDIA's tools are checked only if
/// `origin` is `ByName`. Without `request.policy`, the report is for `Policy::Published`: see `apply_local_policy`.
void check_binary(Binary binary, const Location& location, const ScanRequest& request, FileReports& file_reports,
                  FileOrigin origin = FileOrigin::Discovered);

/// Checks the file again under `Policy::Local` if no published distribution owns it. The owner is known only after the
/// scan, so a file on disk is read again, and an archive member has its second report ready.
void apply_local_policy(const ScanRequest& request, FileReport& file_report);

}  // namespace cuda_arch
