#include <format>

#include "cli/fixes/fix_kinds.h"
#include "cli/util/text_format.h"

namespace cuda_arch {
namespace {

// CUDA 12.8 deprecated Maxwell, Pascal and Volta, and many packagers dropped those GPUs from their builds for it.
constexpr CudaVersion kFirstDeprecatingCuda{12, 8};

// Returns a conda constraint that excludes the installed build's `toolkit`, or an empty string if no constraint helps.
std::string format_conda_constraint(CudaVersion toolkit, const Gpu& oldest_gpu, const Gpu& newest_gpu) {
  if (const std::optional<CudaVersion> last_cuda = get_last_cuda(oldest_gpu.cc)) {
    if (*last_cuda < kFirstDeprecatingCuda || toolkit < kFirstDeprecatingCuda) return {};
    return toolkit.major_version > last_cuda->major_version
               ? std::format("cuda-version<{}", last_cuda->major_version + 1)
               : std::format("cuda-version<{}", kFirstDeprecatingCuda);
  }
  const std::optional<CudaVersion> first_cuda = get_first_cuda(newest_gpu.cc);
  return first_cuda && toolkit < *first_cuda ? std::format("cuda-version>={}", *first_cuda) : "";
}

}  // namespace

Fix make_published_fix(const FileReport& file_report, const Gpus& failing_gpus) {
  const Distribution& distribution = file_report.distribution;
  const std::string constraint =
      distribution.kind == Distribution::Conda && has_valid_name(distribution) && file_report.toolkit
          ? format_conda_constraint(*file_report.toolkit, failing_gpus.front(), failing_gpus.back())
          : "";
  if (!constraint.empty()) {
    return {"install a build for another CUDA version",
            std::format("conda install --update-specs {} {}", quote_shell_argument(distribution.name),
                        quote_shell_argument(constraint))};
  }
  const std::vector<ComputeCapability>& supported = file_report.supported_capabilities;
  const std::string description = std::format(
      "{}look for {} release",
      supported.empty() ? "" : std::format("this release has code for {}; ", format_capability_ranges(supported)),
      !supported.empty() && failing_gpus.back().cc < supported.front() ? "an older" : "another");
  const std::string toolkit_requirement = format_toolkit_requirement(failing_gpus);
  if (file_report.nvidia == nullptr && !is_nvidia_distribution(distribution))
    return {description + ", or build its repository through cuda-arch build" + toolkit_requirement};
  if (is_jetson(failing_gpus.front().cc)) return {description + " for Jetson (JetPack)"};
  return {toolkit_requirement.empty() ? description : description + " made" + toolkit_requirement};
}

}  // namespace cuda_arch
