// The result of scanning one file. It does not retain the file's bytes.
#pragma once

#include <algorithm>
#include <bitset>
#include <map>
#include <memory>

#include "cli/distributions/distribution.h"
#include "cli/util/formatters.h"
#include "cli/util/location.h"
#include "verify/compatibility/distribution_policy.h"

namespace cuda_arch {

struct ListedFatbin {
  Fatbin fatbin;
  std::string section;
  std::string member;
  std::string source;
  bool is_counted = false;  ///< False for a link stub, and for the output of a device link.
};

/// The suggested fix for a failure.
struct Fix {
  std::string description{};
  std::string command{};  ///< Empty unless a command is known to work.
  std::string cause{};    ///< Failures with the same cause share a paragraph of the report.
};
/// Returns "DESCRIPTION: COMMAND", or the description alone if there is no command.
inline std::string format_fix(const Fix& fix) {
  return fix.command.empty() ? fix.description : fix.description + ": " + fix.command;
}

/// The requirements of a file on one GPU.
struct GpuRequirements {
  std::optional<CudaVersion> driver{};  ///< The oldest sufficient driver. Empty if the file fails on the GPU.
  uint64_t bytes = 0;                   ///< The stored size of the images that the driver selects.
};

/// Bit `i` is set if the code is loadable on GPU `i` of the request.
using GpuMask = std::bitset<64>;
struct KernelSupport {
  std::map<std::string, GpuMask> by_name;
  bool is_complete = true;  ///< False if the kernel names of some fatbin could not be read.
};

enum class FileState { Checked, Unreadable, Skipped };

struct FileReport : CheckedFile {
  Location location;
  FileState state = FileState::Checked;
  std::string problem{};     ///< Why the file is unreadable or was skipped. The GPU code fields are then empty.
  bool named = false;        ///< The file was named on the command line.
  bool was_loaded = false;   ///< A process loaded the file, or a linked file depends on it.
  std::vector<Fix> fixes{};  ///< One for each GPU.
  std::vector<ListedFatbin> fatbins{};  ///< Filled only when listing.
  Distribution distribution{};
  std::optional<CudaVersion> toolkit{};                     ///< For a failing file, the toolkit that built it.
  std::vector<ComputeCapability> supported_capabilities{};  ///< For a failing file, the GPUs on which it is usable.
  std::vector<GpuRequirements> requirements{};  ///< One for each GPU, if `ScanRequest::requirements` is set.
  int failure_rank = 0;  ///< After `run`: higher for a file that is more likely to have caused the failure.
  std::shared_ptr<const KernelSupport> kernel_support{};  ///< Set if `ScanRequest::list_kernels` is.
  bool depends_on_policy = false;                         ///< `Policy::Local` may give other results.
  std::shared_ptr<const FileReport> local_report{};       ///< For such an archive member, its report under that policy.
};
using FileReports = std::vector<FileReport>;

inline FileReport make_unreadable_report(const Location& location, const std::string& message) {
  return {{}, location, FileState::Unreadable, message};
}
/// For a file that may contain GPU code, but was not inspected.
inline FileReport make_skipped_report(const Location& location, const std::string& reason) {
  return {{}, location, FileState::Skipped, reason};
}

/// Whether the file is first-party code: locally built, and not a bundled NVIDIA library.
inline bool is_rebuildable(const FileReport& file_report) {
  return is_locally_built(file_report.distribution) && file_report.nvidia == nullptr;
}

inline size_t count_files(const FileReports& file_reports, FileState state) {
  return std::ranges::count(file_reports, state, &FileReport::state);
}

/// Returns `Runs` if the file has no results.
inline Verdict get_worst_verdict(const FileReport& file_report) {
  Verdict worst = Verdict::Runs;
  for (const CompatibilityResult& result : file_report.results) worst = get_worse_verdict(worst, result.verdict);
  return worst;
}

}  // namespace cuda_arch
